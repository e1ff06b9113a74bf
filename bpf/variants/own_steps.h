/* The steps that our own variants share. */
#pragma once

#define TASK_TOTALS
#include "platform/platform.h"

/* The idle task is nobody's. */
INLINE struct task_totals *totals_of(struct env *env, struct task_struct *task)
{
    return task->pid ? open_totals(env, task) : NULL;
}

/* Reads the counters, and charges `weight` times their growth since this CPU last read them. */
INLINE void charge_counters(struct env *env, struct cpu_state *cpu, struct task_totals *totals,
                            __u64 weight)
{
    EACH_COUNTER(env, counter)
    {
        __u64 reading = 0;
        if (!read_counter(env, counter, &reading))
            continue;
        if (totals && reading > cpu->readings[counter])
            totals->of[1 + counter] += (reading - cpu->readings[counter]) * weight;
        cpu->readings[counter] = reading;
    }
}

/* 32 random bits from a linear congruential generator per CPU: no helper call, and seedable. */
INLINE __u64 draw(struct env *env, struct cpu_state *cpu)
{
    if (!cpu->random)
        cpu->random =
            settings_of(env)->seed ^ (((__u64)cpu_number(env) + 1) * 0x9e3779b97f4a7c15ULL);
    cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return cpu->random >> 32;
}

/* True once in `period` draws. */
INLINE bool chosen(struct env *env, struct cpu_state *cpu, __u64 period)
{
    return (draw(env, cpu) * period) >> 32 == 0;
}
