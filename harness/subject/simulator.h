/* Runs a built-in variant's own code on the host, over switches that the caller supplies. */
#pragma once

#include "subject/charge.h"
#include "subject/spec.h"

struct simulator;

/* The idle task has id 0. */
struct simulated_task {
    uint64_t runtime_ns;
    uint64_t start_ns;
    uint64_t cgroup_id;
    uint32_t tid;
    uint32_t pid;
    bool exited;     /* so this switch is its last */
    uint32_t number; /* small and dense: where the simulator keeps this task's totals */
};

/* What a CPU would read at one switch. */
struct moment {
    __u64 now_ns;
    __u64 readings[COUNTER_MAX];
    __u32 cpu;
};

/* `spec` must be a built-in with a switch program. The simulator lives in `pool`. */
struct simulator *simulator_new(struct pool *pool, const struct variant_spec *spec,
                                size_t cpu_count, size_t counter_count, uint64_t seed,
                                bool by_thread);
void simulator_switch(struct simulator *simulator, const struct moment *moment,
                      const struct simulated_task *prev, const struct simulated_task *next);
/* What the kernel's task iterator or free hook would do for `task`. */
void simulator_visit(struct simulator *simulator, const struct simulated_task *task);
/* Appends what was attributed since the last call. */
void simulator_drain(struct simulator *simulator, struct pool *pool, charge_list *charges);
uint64_t simulator_counter_reads(const struct simulator *simulator);
