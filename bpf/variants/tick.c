/* No switch program: N times a second, each CPU bills a whole period to whoever is running. */
#include "variants/own_steps.h"

#ifdef __bpf__
SEC("perf_event")
int sm_tick(void *ctx)
{
    struct cpu_state *cpu = cpu_state(NULL);
    struct task_totals *totals = totals_of(NULL, bpf_get_current_task_btf());
    if (!cpu || !settings.value)
        return 0;
    if (totals)
        totals->of[0] += 1000000000 / settings.value;
    charge_counters(NULL, cpu, totals);
    return 0;
}
#endif
