/* Seeded timelines for hosts larger than the one at hand. docs/timelines.md gives the model. */
#pragma once

#include "timeline/writer.h"

/* `run` gives the seed and label. Returns the number of switches through `switches`. */
bool synthetic_generate(struct timeline_writer *writer, const struct result *run, size_t cpu_count,
                        uint64_t duration_ns, uint64_t *switches, struct error *err);
