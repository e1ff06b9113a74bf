/* A switch as the host's simulator is given it. */
#pragma once

#include "abi.h"

#include <stdbool.h>

/* Twice what Linux can be built for. */
#define SIMULATED_CPU_LIMIT 16384

/* The idle task has id 0. */
struct simulated_task {
    __u64 runtime_ns;
    __u64 start_ns;
    __u32 tid;
    __u32 pid;
    __u32 number; /* small and dense: where the simulator keeps this task's totals */
    bool exited;  /* so this switch is its last */
};

struct simulated_switch {
    __u64 now_ns;
    __u32 cpu;
    __u32 own_ns; /* how much later than its first read of the clock a program's second is */
    __u64 readings[COUNTER_MAX];
    __u64 cgroup_id; /* of the outgoing task */
    struct simulated_task prev;
    struct simulated_task next;
};
