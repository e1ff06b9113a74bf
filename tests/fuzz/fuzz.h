/* What the fuzz targets share. */
#pragma once

#include "result/fields.h"
#include "timeline/export.h"
#include "timeline/replay.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Closed with `pool`, as is the next. */
static inline FILE *input_stream(struct pool *pool, const void *data, size_t size)
{
    return pool_stream(pool, size ? fmemopen((void *)data, size, "r") : fopen("/dev/null", "re"));
}

static inline FILE *discarding_stream(struct pool *pool)
{
    return pool_stream(pool, fopen("/dev/null", "we"));
}

static inline void replay_and_export(const void *data, size_t size)
{
    static const char *const names[] = {"sampled:2", "window:1/1", "paired:2", "adaptive"};
    SCOPED_POOL(pool);
    struct error err;
    text_list warnings = {0};
    struct timeline *timeline =
        timeline_open_stream(pool, input_stream(pool, data, size), "fuzz", &err);
    if (!timeline)
        return;
    struct scenario scenario = replay_scenario(timeline);
    scenario.by_thread = true;
    scenario.rounds = 1 + size % 3;
    spec_parse(pool, names[size % COUNT_OF(names)], NULL, NULL, ADD(pool, scenario.variants), &err);
    if (replay(pool, timeline, &scenario, (struct replay_options){.program_ns = NAN, .threads = 1},
               shape_blank(&result_shape, NEW(pool, struct result)), &err)) {
        timeline = timeline_open_stream(pool, input_stream(pool, data, size), "fuzz", &err);
        export_timeline(timeline, export_format_named(size % 2 ? "csv" : "perfetto", &err),
                        discarding_stream(pool), &warnings, &err);
    }
}
