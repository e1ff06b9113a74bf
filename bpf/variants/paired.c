/*
 * Measures both ends of a slice, on one CPU. Each slice is chosen on its own with probability 1/N,
 * so the gaps are geometric, nothing can alias with them, and N times the total is unbiased.
 */
#include "variants/own_steps.h"

/* True once in N calls, by a linear congruential generator: no helper call, and seedable. */
INLINE bool is_chosen(struct env *env, struct cpu_state *cpu)
{
    if (!cpu->random)
        cpu->random = cpu_seed(env);
    cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (cpu->random >> 32) * settings_of(env)->value >> 32 == 0;
}

ON_SWITCH(paired)
{
    struct cpu_state *cpu = cpu_state(env);
    if (!cpu)
        return;
    bool closes = cpu->tid && cpu->tid == (__u32)prev->pid;
    bool opens = next->pid && is_chosen(env, cpu);
    cpu->tid = opens ? next->pid : 0;
    if (!closes && !opens)
        return;

    struct task_totals *totals = closes ? totals_of(env, prev) : NULL;
    if (totals && prev->se.sum_exec_runtime > cpu->mark_ns) {
        __u64 slice_ns = prev->se.sum_exec_runtime - cpu->mark_ns;
        totals->of[0] += slice_ns;
        totals->squares += (slice_ns / SQUARE_UNIT_NS) * (slice_ns / SQUARE_UNIT_NS);
    }
    charge_counters(env, cpu, totals);
    cpu->mark_ns = next->se.sum_exec_runtime;
}
