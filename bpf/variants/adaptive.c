/* Time and counters by include/switchmark/adaptive.h, with a budget of N microseconds. */
#define CPU_TOTALS
#include "platform/platform.h"

#define SMA_COUNTERS COUNTER_MAX
#define SMA_ENV(context) ((struct env *)(context))
#define SMA_BUDGET_NS(context) (settings_of(SMA_ENV(context))->value * 1000)
#define SMA_BY_PROCESS (!settings.by_thread)
/* A counter that the run lacks stands still. */
#define SMA_READ_COUNTER(context, counter, value)                                                  \
    ((__u32)(counter) >= settings_of(SMA_ENV(context))->counter_count                              \
         ? settings_of(SMA_ENV(context))->counter_count > 0                                        \
         : read_counter(SMA_ENV(context), counter, value))
#define SMA_SEED(context) cpu_seed(SMA_ENV(context))
#ifndef __bpf__
#define SMA_CPU(context) cpu_memory(SMA_ENV(context), 0, sizeof(struct sma_cpu))
#define SMA_TASK(context, slot)                                                                    \
    ((struct sma_task *)cpu_memory(SMA_ENV(context), 1, SMA_SLOTS * sizeof(struct sma_task)) +     \
     (slot))
#define SMA_CLOCK_NS(context) (SMA_ENV(context)->now->now_ns)
#endif
#include <switchmark/adaptive.h>

ON_SWITCH(adaptive)
{
    const struct sma_moment moment = {prev->se.sum_exec_runtime, next->se.sum_exec_runtime,
                                      owner_id(env, prev),       owner_id(env, next),
                                      task_identity(prev),       task_identity(next)};
    struct sma_growth growth;
    if (sma_step(env, &moment, &growth) == SMA_BILLED_ENDING)
        add_to_owner(env, prev, growth.time_ns, growth.counts);
}

#ifdef __bpf__
BEFORE_DRAIN
{
    struct sma_growth growth;
    if (sma_flush(current, 0, &growth))
        add_to_owner(env, current, growth.time_ns, growth.counts);
}
#endif
