/* Every switch: the scheduler's own run-time total, so no clock, and every counter. */
#define TIME_FROM_SCHEDULER
#include "variants/own_steps.h"

ON_SWITCH(exact)
{
    struct task_totals *totals = totals_of(env, prev);
    if (totals)
        totals->of[0] = prev->se.sum_exec_runtime;
    struct cpu_state *cpu = settings_of(env)->counter_count ? cpu_state(env) : NULL;
    if (!cpu)
        return;
    /* The first switch on a CPU has no earlier reading to measure from. */
    charge_counters(env, cpu, totals, cpu->weight);
    cpu->weight = 1;
}
