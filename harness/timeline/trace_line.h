/* One line of what `perf script`, `trace-cmd report` or the kernel's trace file prints. */
#pragma once

#include "abi.h"

#include <stdbool.h>
#include <stdint.h>

#define CPU_UNKNOWN UINT32_MAX

/* A damaged line is a switch that cannot be read. A foreign one is no event at all. */
enum line_kind { LINE_IGNORED, LINE_SWITCH, LINE_LOSS, LINE_DAMAGED, LINE_FOREIGN };

struct trace_side {
    uint32_t tid;
    char name[COMM_SIZE];
};

struct trace_line {
    enum line_kind kind;
    uint32_t cpu;
    uint64_t time_ns;
    struct trace_side prev;
    struct trace_side next;
    bool prev_died;
    uint64_t lost; /* 1 if the marker does not say how many */
};

/* `text` has no line ending. */
struct trace_line trace_line_parse(const char *text);
