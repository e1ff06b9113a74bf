/* What the variants share with the harness. Compiles for BPF and for the host. */
#pragma once

#include <linux/types.h>

/* Kepler's programs have room for three counters. Time is metric 0; the counters follow. */
#define COUNTER_MAX 3
#define METRIC_MAX (1 + COUNTER_MAX)
#define COMM_SIZE 16
#define KEPLER_MAP_ENTRIES 32768

struct settings {
    __u64 value;  /* the N of NAME:N */
    __u64 off_ms; /* the OFF of window:ON/OFF */
    __u64 seed;
    __u32 counter_count;
    __u32 by_thread; /* the Kepler models keep a map of threads too; adaptive bills them */
    __u64 periods[COUNTER_MAX]; /* overflow: the events that each overflow stands for */
    __u32 confined;  /* the iterator sees only some tasks, so the others have no totals */
    __u32 lacks_pmu; /* the Kepler models try each counter in vain, as Kepler then does */
};

/* A value of the Kepler models' process hash. It is as large as Kepler's, to cost as much. */
struct process_entry {
    __u64 cgroup_id;
    __u64 time_us;
    __u64 counter0;
    __u64 counter1;
    __u64 counter2;
    char comm[COMM_SIZE];
    __u64 padding[5];
};

/* What our own variants keep for each task. Totals only grow; the reader takes differences. */
struct task_totals {
    __u64 of[METRIC_MAX];
    __u64 squares; /* paired: the sum of squared slices, in units of SQUARE_UNIT_NS */
    /* Fixed at first sight, because a thread that calls exec takes over its leader's. */
    __u64 start_ns;
    __u32 pid;
    __u32 tid;
};

/* What one CPU has added up for a process or a thread since it last sent them. */
struct owner_totals {
    __u32 owner; /* 0 in an empty entry */
    __u32 pid;
    __u64 alive_ns;
    __u64 of[METRIC_MAX];
};

/* Coarse enough that the square of a slice of a minute fits in 64 bits. */
#define SQUARE_UNIT_NS 16

struct totals_report {
    __u64 task; /* its address: tells apart two tasks that have held one id */
    struct task_totals totals;
    __u32 freed;
    __u32 lacks_totals; /* it never had one, or the lookup met contention */
};

/* One CPU's memory between calls. */
struct cpu_state {
    __u64 readings[COUNTER_MAX];
    __u64 mark_ns;
    __u64 random;
    __u32 tid;   /* the task whose slice is being measured, or 0 */
    __u32 valid; /* a bit for each counter whose last read succeeded */
};

/* State that all CPUs share, not atomically. */
struct shared_state {
    __u64 countdown;
    __u64 paused;
    __u64 entered; /* processes put in the hash: more than were read means the LRU evicted some */
};

enum operation {
    OPERATION_MAP_UPDATE,
    OPERATION_MAP_DELETE,
    OPERATION_COUNTER_READ,
    OPERATION_TASK_STORAGE,
    OPERATION_RING_OUTPUT,
    OPERATION_COUNT,
};

/* Failures are counted by operation and errno; 0 stands for a helper that gives no errno. */
#define ERRNO_LIMIT 128

struct failure_counts {
    __u64 by_errno[ERRNO_LIMIT];
};
