/* The built-in variants. A new one is a file in bpf/variants/ and a row in catalog.c. */
#pragma once

#include "abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a variant keeps its totals, and so how they are read. */
enum totals_kind {
    TOTALS_NONE,
    TOTALS_HASH,
    TOTALS_TASK_STORAGE,
    TOTALS_CPU_TABLES,
    TOTALS_PROCFS,
    TOTALS_SCRAPED
};

/* What N means, which gives the nominal scale. */
enum value_kind {
    VALUE_NONE,
    VALUE_SKIPPED, /* N switches pass between two that are recorded */
    VALUE_ONE_IN,  /* one slice in N */
    VALUE_WINDOW,  /* ON/OFF milliseconds */
    VALUE_HERTZ,
    VALUE_MILLISECONDS,
    VALUE_PERIOD, /* of the counters */
    VALUE_OTHER,
};

struct switch_handler;

struct builtin {
    const char *name;
    const char *usage;
    const char *summary;
    const char *models; /* NULL for our own */
    enum totals_kind totals;
    enum value_kind value_kind;
    const char *default_value; /* NULL if N must be given */
    uint64_t most;
    bool is_kepler_rate;      /* N is EXPERIMENTAL_BPF_SAMPLE_RATE in the latest such Kepler */
    bool counters_unscaled;   /* counters cover the skipped switches too */
    bool time_from_scheduler; /* it reads the same kernel total as the truth reader */
    bool time_only;
    bool differs_by_thread; /* billing threads is another method, so its cost is of that too */
    bool interrupts;        /* it runs in interrupts of its own, which no statistics count */
    const void *(*embedded)(size_t *size);
    /* The same logic, for the simulator; NULL if it is not driven by switches. */
    const struct switch_handler *on_switch;
};

extern const struct builtin builtins[];
extern const size_t builtin_count;
