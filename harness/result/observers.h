/* The part of a result that the observers fill. */
#pragma once

#include "base/pool.h"

/* Of a helper call or a map operation, in an observer or a variant. */
struct failure {
    const char *operation;
    const char *cause;
    double count;
};

typedef LIST(struct failure) failure_list;

struct unclaimed_point {
    double end_ns;
    double sampled;
    double traced;
    double utilisation;
};

/* What an observer's own programs or reads took. */
struct source_cost {
    const char *source;
    double calls;
    double ns_per_call;
    double cpu_fraction;
};

typedef LIST(struct source_cost) source_cost_list;

/* Every observer's result begins so. */
struct observation {
    double wall_ns;
    text_list missing; /* what could not be observed, and why */
    source_cost_list costs;
};

struct unclaimed_result {
    struct observation common;
    double sampled;
    double traced;
    double difference;
    double utilisation;
    LIST(struct unclaimed_point) series;
};

enum frequency_source {
    SOURCE_CYCLES,
    SOURCE_APERF,
    SOURCE_TRACEPOINT,
    SOURCE_SYSFS,
    SOURCE_COUNT
};

struct cpu_frequency {
    int64_t cpu;
    double khz[SOURCE_COUNT];
    double disagreement;
    double busy_ns;
    double busy_with_data_ns[SOURCE_COUNT]; /* while it is being measured; not stored */
};

struct process_frequency {
    int64_t pid;
    const char *comm;
    double cycles;
    double khz;
};

struct frequency_result {
    struct observation common;
    double base_khz;
    double disagreement;
    number_list round_khz;
    LIST(struct cpu_frequency) cpus;
    LIST(struct process_frequency) processes;
};

struct rstat_level {
    int64_t level;
    double locks;
    double contended;
    double yielded;
    double flushes;
    double flush_ns;
};

struct rstat_result {
    struct observation common;
    double locks;
    double contended;
    double yielded;
    double wait_ns;
    double hold_ns;
    double flushes;
    double flush_ns;
    const char *flush_function;
    double cpu_fraction;
    LIST(struct rstat_level) levels;
    number_list wait_log2_counts;
    number_list hold_log2_counts;
    number_list flush_log2_counts;
    failure_list failures;
};

struct observers_result {
    struct unclaimed_result unclaimed;
    struct frequency_result frequency;
    struct rstat_result rstat;
};
