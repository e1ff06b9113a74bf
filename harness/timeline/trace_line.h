/* One event of a tracer's file, and how it is read from a line of text. */
#pragma once

#include "timeline/timeline.h"

/* A damaged line is a switch that cannot be read. A foreign one is no event at all. */
enum line_kind { LINE_IGNORED, LINE_SWITCH, LINE_LOSS, LINE_DAMAGED, LINE_FOREIGN };

/* For the outgoing task of a switch that names only the incoming one. */
#define TID_UNSTATED UINT32_MAX

struct trace_side {
    uint32_t tid;
    char name[COMM_SIZE]; /* empty if it is not given */
};

struct trace_line {
    enum line_kind kind;
    uint32_t cpu;
    uint64_t time_ns;
    struct trace_side prev;
    struct trace_side next;
    bool prev_died;
    bool is_perf_record; /* of a switch, which perf may give besides the tracepoint's */
    bool is_time_of_day;
    uint64_t lost;     /* 1 if the marker does not say how many */
    uint64_t until_ns; /* of a loss that has a time: the end of its stretch; else 0 */
};

/* From `perf script`, `trace-cmd report`, the kernel's trace file or babeltrace, with no line
 * ending. */
struct trace_line trace_line_parse(const char *text);
/* For that, in lttng_line.c. False if the line is not babeltrace's. */
bool lttng_line_parse(const char *text, struct trace_line *line);
