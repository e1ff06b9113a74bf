/*
 * Time as `exact`. Counters are read around about one slice in every N microseconds that a task
 * runs, and weighted by the inverse of the chance, which is fixed before the slice begins.
 */
#define TIME_FROM_SCHEDULER
#include "variants/own_steps.h"

/* Bounds the error that one unexpectedly long slice can make. */
#define HEAVIEST_WEIGHT 256

/* Rises at once and decays slowly, so a task with occasional long slices is watched closely. */
INLINE void note_slice(struct task_totals *totals, __u64 runtime_ns)
{
    __u64 slice_ns = runtime_ns - totals->of[0];
    __u64 decayed_ns = totals->recent_slice_ns - totals->recent_slice_ns / 8;
    totals->recent_slice_ns = slice_ns > decayed_ns ? slice_ns : decayed_ns;
    totals->of[0] = runtime_ns;
}

/* The weight of the slice that `next` begins, or 0 to leave it unmeasured. */
INLINE __u32 choose_weight(struct env *env, struct cpu_state *cpu, struct task_struct *next)
{
    if (!next->pid)
        return 0;
    const struct task_totals *totals = find_totals(env, next);
    __u64 budget_ns = settings_of(env)->value * 1000;
    /* Nothing is known of a new task, and its first slice holds the faults of its start. */
    if (!totals || totals->recent_slice_ns >= budget_ns)
        return 1;
    __u32 weight = (__u32)budget_ns / ((__u32)totals->recent_slice_ns + 1);
    if (weight > HEAVIEST_WEIGHT)
        weight = HEAVIEST_WEIGHT;
    return chosen(env, cpu, weight) ? weight : 0;
}

ON_SWITCH(adaptive)
{
    struct task_totals *totals = totals_of(env, prev);
    if (totals)
        note_slice(totals, prev->se.sum_exec_runtime);
    struct cpu_state *cpu = settings_of(env)->counter_count ? cpu_state(env) : NULL;
    if (!cpu)
        return;
    __u32 closing = cpu->tid == (__u32)prev->pid ? cpu->weight : 0;
    cpu->weight = choose_weight(env, cpu, next);
    cpu->tid = next->pid;
    if (closing || cpu->weight)
        charge_counters(env, cpu, totals, closing);
}
