/* Turns the events of live rounds into timelines, one after another in a file. */
#pragma once

#include "analysis/event_sink.h"
#include "timeline/writer.h"

struct recorder_counts {
    uint64_t switches;
    uint64_t dropped;
};

/* Background processes lose their names unless `keep_names`. */
struct event_sink *recorder_new(struct pool *pool, struct timeline_writer *writer, bool keep_names);
struct recorder_counts recorder_counts(const struct event_sink *recorder);
