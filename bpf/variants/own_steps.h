/* The steps that our own variants share. */
#pragma once

#define TASK_TOTALS
#include "platform/platform.h"

/* Reads the counters, and charges their growth since this CPU last read them, if it could then. */
INLINE void charge_counters(struct env *env, struct cpu_state *cpu, struct task_totals *totals)
{
    __u32 valid = 0;
    EACH_COUNTER(env, counter)
    {
        __u64 reading = 0;
        if (!read_counter(env, counter, &reading))
            continue;
        if (totals && cpu->valid & 1U << counter && reading > cpu->readings[counter])
            totals->of[1 + counter] += reading - cpu->readings[counter];
        cpu->readings[counter] = reading;
        valid |= 1U << counter;
    }
    cpu->valid = valid;
}
