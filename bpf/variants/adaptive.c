/*
 * Time as `exact`. Counters by include/switchmark/adaptive.h: read around one slice in about every
 * N microseconds that a task runs.
 */
#define TIME_FROM_SCHEDULER
#include "variants/own_steps.h"

#define SMA_COUNTERS COUNTER_MAX
#define SMA_ENV(context) ((struct env *)(context))
#define SMA_BUDGET_NS(context) (settings_of(SMA_ENV(context))->value * 1000)
#define SMA_READ_COUNTER(context, counter, value)                                                  \
    ((__u32)(counter) < settings_of(SMA_ENV(context))->counter_count &&                            \
     read_counter(SMA_ENV(context), counter, value))
#define SMA_SEED(context) cpu_seed(SMA_ENV(context))
#ifndef __bpf__
#define SMA_CPU(context)                                                                           \
    (HOST_ARRAY(SMA_ENV(context), 0, struct sma_cpu, SIMULATED_CPU_LIMIT) +                        \
     cpu_number(SMA_ENV(context)))
#define SMA_TASK(context, slot)                                                                    \
    (HOST_ARRAY(SMA_ENV(context), 1, struct sma_task, SMA_TASK_SLOTS) + (slot))
#define SMA_CLOCK_NS(context) (SMA_ENV(context)->now->now_ns)
#endif
#include <switchmark/adaptive.h>

/* Most switches have no counts, and need not look the task up. */
INLINE void add_counts(struct env *env, struct task_struct *task, const struct sma_growth *growth)
{
    __u64 any = 0;
    EACH_COUNTER(env, counter)
    any |= growth->counts[counter];
    struct task_totals *totals = any ? totals_of(env, task) : NULL;
    if (!totals)
        return;
    EACH_COUNTER(env, counter)
    totals->of[1 + counter] += growth->counts[counter];
}

ON_SWITCH(adaptive)
{
    const struct sma_moment moment = {prev->se.sum_exec_runtime, next->se.sum_exec_runtime,
                                      prev->pid, next->pid, prev->exit_state != 0};
    struct sma_growth growth;
    if (settings_of(env)->counter_count && sma_step(env, &moment, &growth))
        add_counts(env, prev, &growth);
}

#ifdef __bpf__
BEFORE_DRAIN
{
    struct sma_growth growth;
    if (settings.counter_count && sma_flush(current, SMA_BUDGET_NS(env), &growth))
        add_counts(env, current, &growth);
}
#endif
