/*
 * Each task's true CPU time as it grew, so that a figure can be set against truth over any span.
 * It is exact at its *marks*, the moments of truth's snapshots, and even between them.
 */
#pragma once

#include "analysis/charge_log.h"

struct history_step {
    size_t mark;
    double total_ns; /* since the history began */
};

struct history_task {
    uint32_t process; /* in the log */
    uint32_t tid;
    uint32_t local_tid;
    bool has_ended;
    double earlier_ns; /* its CPU time before the history began */
    LIST(struct history_step) steps;
};

struct history {
    struct charge_log *log; /* it lives in that log's pool */
    number_list marks_ns;   /* on the monotonic clock */
    LIST(struct history_task) tasks;
};

/* A moment lies `part` of the way from the mark before `mark` to that one. */
struct moment {
    size_t mark;
    double part;
};

struct span {
    struct moment from;
    struct moment to;
};

/* What is added now was used between the last mark and the next. */
void history_add_time(struct history *history, uint32_t task, double time_ns);
void history_mark(struct history *history, double now_ns);
/* It must have one. */
double history_last_mark_ns(const struct history *history);

/* Nothing is known of what lies before the first mark, or after the last. */
struct span history_span(const struct history *history, double from_ns, double to_ns);
double history_time_ns(const struct history_task *task, struct span span);
const struct logged_process *history_process(const struct history *history, uint32_t task);
/* All the workload's tasks as one, or all the others. */
struct history_task history_sum(struct pool *pool, const struct history *history, bool of_workload);
double history_workload_ns(const struct history *history, double from_ns, double to_ns);
