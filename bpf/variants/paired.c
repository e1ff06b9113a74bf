/*
 * Measures both ends of a slice, on one CPU. Each slice is chosen on its own with probability 1/N,
 * so the gaps are geometric, nothing can alias with them, and N times the total is unbiased.
 */
#include "variants/own_steps.h"

ON_SWITCH(paired)
{
    struct cpu_state *cpu = cpu_state(env);
    if (!cpu)
        return;
    bool closes = cpu->weight && cpu->tid == (__u32)prev->pid;
    bool opens = next->pid && chosen(env, cpu, settings_of(env)->value);
    cpu->weight = opens;
    if (!closes && !opens)
        return;

    struct task_totals *totals = closes ? totals_of(env, prev) : NULL;
    if (totals && prev->se.sum_exec_runtime > cpu->mark_ns) {
        __u64 slice_ns = prev->se.sum_exec_runtime - cpu->mark_ns;
        totals->of[0] += slice_ns;
        totals->squares += (slice_ns / SQUARE_UNIT_NS) * (slice_ns / SQUARE_UNIT_NS);
    }
    charge_counters(env, cpu, totals, 1);
    cpu->tid = next->pid;
    cpu->mark_ns = next->se.sum_exec_runtime;
}
