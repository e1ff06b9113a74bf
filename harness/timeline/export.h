/* A timeline's slices, for other tools. */
#pragma once

#include "timeline/timeline.h"

struct export_format {
    const char *name;
    void (*begin)(FILE *stream, const struct timeline *timeline);
    /* `first_on_cpu` is true once for each CPU. The first slice begins at `origin_ns`. */
    void (*slice)(FILE *stream, const struct timeline *timeline, const struct timeline_event *event,
                  bool first_on_cpu, uint64_t origin_ns);
    const char *ending;
};

/* NULL, with the reason, for an unknown name. */
const struct export_format *export_format_named(const char *name, struct error *err);
/* Reads the timeline, and the rounds that follow it, to the end. Idle time is left out. Write
 * errors show on `stream`. */
bool export_timeline(struct timeline *timeline, const struct export_format *format, FILE *stream,
                     text_list *warnings, struct error *err);
