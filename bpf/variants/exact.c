/* Time from the scheduler's own total, so no clock; and every counter on every switch. */
#define TIME_FROM_SCHEDULER
#include "variants/own_steps.h"

INLINE void charge_task(struct env *env, struct task_struct *task)
{
    struct cpu_state *cpu = settings_of(env)->counter_count ? cpu_state(env) : NULL;
    if (cpu)
        charge_counters(env, cpu, totals_of(env, task));
}

ON_SWITCH(exact)
{
    charge_task(env, prev);
}

#ifdef __bpf__
BEFORE_DRAIN
{
    charge_task(env, current);
}
#endif
