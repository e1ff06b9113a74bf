/* Perf events by the names that perf gives them. */
#pragma once

#include "base/pool.h"

/* What a counter's attribution is scored against. */
enum event_truth {
    TRUTH_EXACT, /* the kernel keeps no total per task, so the `exact` variant stands in */
    TRUTH_RUNTIME,
    TRUTH_FAULTS,
    TRUTH_MINOR_FAULTS,
    TRUTH_MAJOR_FAULTS,
    TRUTH_SWITCHES,
};

struct event {
    const char *name;
    uint32_t type;
    uint64_t config;
    enum event_truth truth;
};

typedef LIST(struct event) event_list;

/* Generic and software names, caches ("LLC-load-misses"), raw codes ("r01c2") and "msr/aperf/". */
bool event_parse(struct pool *pool, const char *name, struct event *event, struct error *err);
/* Comma-separated, and no more than a variant can read. */
bool events_parse(struct pool *pool, const char *names, event_list *events, struct error *err);
/* The kernel's total for a task, given its totals in the order of enum kernel_total. */
double event_true_value(enum event_truth truth, const double *totals);
/* Roughly how many times as often as a page fault or a switch it happens: 1, 100 or 10,000. */
uint64_t event_frequency(struct event event);
