#include "timeline/timeline.h"

#include "base/text.h"
#include "timeline/format.h"

#include <inttypes.h>
#include <string.h>

struct timeline *timeline_open_stream(struct pool *pool, FILE *stream, const char *path,
                                      struct error *err)
{
    struct timeline *timeline = NEW(pool, struct timeline);
    *timeline = (struct timeline){.pool = pool,
                                  .path = path,
                                  .stream = stream,
                                  .cpus = NEW_ARRAY(pool, struct timeline_cpu, TIMELINE_CPU_LIMIT)};
    memcpy(ADD(pool, timeline->tasks)->name, "idle", sizeof "idle");
    int first = ungetc(getc(stream), stream);
    if (first == EOF) {
        ferror(stream) ? REJECT(err, "%s: %m", path)
                       : REJECT(err, "%s: offset 0: the file is empty", path);
        return NULL;
    }
    return (first == (unsigned char)FORMAT_MAGIC[0] ? recording_begin(timeline, err)
                                                    : trace_text_begin(timeline, err))
               ? timeline
               : NULL;
}

static void close_stream(void *stream)
{
    fclose(stream);
}

struct timeline *timeline_open(struct pool *pool, const char *path, struct error *err)
{
    if (text_equal(path, "-"))
        return timeline_open_stream(pool, stdin, "standard input", err);
    FILE *stream = fopen(path, "re");
    if (!stream) {
        REJECT(err, "%s: %m", path);
        return NULL;
    }
    pool_defer(pool, close_stream, stream);
    return timeline_open_stream(pool, stream, path, err);
}

static void follow_switch(struct timeline *timeline, struct timeline_event *event)
{
    struct timeline_cpu *cpu = &timeline->cpus[event->cpu];
    event->has_slice =
        cpu->unbroken && cpu->running == event->task && event->time_ns >= cpu->since_ns;
    event->slice_ns = event->time_ns - cpu->since_ns;
    timeline->switches++;
    timeline->breaks += cpu->unbroken && !event->has_slice;
    for (size_t i = 0; i < timeline->counter_count; i++) {
        event->slice_counts[i] =
            event->readings[i] > cpu->readings[i] ? event->readings[i] - cpu->readings[i] : 0;
        cpu->readings[i] = event->readings[i];
    }
    cpu->unbroken = true;
    cpu->running = event->next;
    cpu->since_ns = event->time_ns;

    __u64 *runtime_ns = &timeline->tasks.items[event->task].totals[TOTAL_RUNTIME_NS];
    if (timeline->wall_clock_only)
        event->runtime_ns = *runtime_ns + (event->has_slice ? event->slice_ns : 0);
    *runtime_ns = event->runtime_ns;
}

bool timeline_next(struct timeline *timeline, struct timeline_event *event, struct error *err)
{
    if (!timeline->read(timeline, event, err))
        return false;
    if (event->kind == EVENT_SWITCH)
        follow_switch(timeline, event);
    if (event->kind == EVENT_DROP) {
        timeline->dropped += event->dropped;
        timeline->cpus[event->cpu].unbroken = false;
    }
    return true;
}

const struct scenario_result *timeline_scenario(const struct timeline *timeline)
{
    return timeline->header.scenarios.items;
}

const char *timeline_task_name(const struct timeline_task *task)
{
    return *task->name || task->workload ? task->name : "(background)";
}

void timeline_add_warnings(const struct timeline *timeline, struct pool *pool, text_list *warnings)
{
    if (timeline->cut_off)
        result_note(pool, warnings, "the timeline was cut off; it was read up to its last whole %s",
                    timeline->wall_clock_only ? "line" : "block");
    if (timeline->dropped)
        result_note(pool, warnings,
                    "at least %" PRIu64 " events were lost or dropped while it was recorded; the "
                    "slices around them are left out",
                    timeline->dropped);
    if (timeline->breaks)
        result_note(pool, warnings,
                    "lost switches: %" PRIu64 " of %" PRIu64
                    " do not follow on from the one before on their CPU",
                    timeline->breaks, timeline->switches);
}
