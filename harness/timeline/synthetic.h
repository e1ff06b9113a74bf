/* Seeded timelines for hosts larger than the one at hand. docs/timelines.md gives the model. */
#pragma once

#include "timeline/writer.h"

struct synthetic_host {
    size_t cpus;
    uint64_t duration_ns;
    bool is_varied; /* it has threads, cgroups, short lives and counters */
};

/* `run` gives the seed and label. Returns the number of switches through `switches`. */
bool synthetic_generate(struct timeline_writer *writer, const struct result *run,
                        struct synthetic_host host, uint64_t *switches, struct error *err);
