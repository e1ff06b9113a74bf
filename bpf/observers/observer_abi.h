/* What the observers' programs share with the harness. */
#pragma once

#include "buckets.h"

struct queue_sample {
    __u64 time_ns;
    __u64 switches; /* on that CPU so far */
    __u32 cpu;
    __u32 length; /* runnable threads, the running one included */
};

/* Half of `counts` each. */
#define QUEUES_BUSY(counts) ((__u32)(counts))
#define QUEUES_WAITING(counts) ((__u32)((counts) >> 32))

struct queue_integrals {
    __u64 counts; /* busy CPUs and waiting threads now, in one word that changes atomically */
    __u64 changed_ns;
    __u64 unclaimed_ns; /* CPU time so far, as is the next */
    __u64 busy_ns;
};

static inline __attribute__((always_inline)) __u32 unclaimed_cpus(__u32 cpus, __u32 busy,
                                                                  __u32 waiting)
{
    __u32 idle = cpus > busy ? cpus - busy : 0;
    return idle < waiting ? idle : waiting;
}

struct frequency_change {
    __u64 time_ns;
    __u32 cpu;
    __u32 khz;
};

/* Deeper cgroups count as the last. */
#define RSTAT_LEVELS 16

enum rstat_span { SPAN_WAIT, SPAN_HOLD, SPAN_FLUSH, SPAN_COUNT };

struct rstat_counts {
    struct {
        __u64 locks;
        __u64 contended;
        __u64 with_cpu; /* unlocks that name a CPU */
        __u64 flushes;
        __u64 flush_ns;
    } levels[RSTAT_LEVELS];
    struct {
        __u64 total_ns;
        __u64 without_start;
        __u64 log2_counts[LOG2_BUCKETS];
    } spans[SPAN_COUNT];
};
