/* Time as `totals`. Each time a counter overflows, a whole period is billed to whoever is running.
 */
#define TIME_FROM_SCHEDULER
#include "variants/own_steps.h"

#ifdef __bpf__
#define ON_OVERFLOW(counter)                                                                       \
    SEC("perf_event")                                                                              \
    int sm_overflow##counter(void *ctx)                                                            \
    {                                                                                              \
        struct task_totals *totals = totals_of(NULL, bpf_get_current_task_btf());                  \
        if (totals)                                                                                \
            totals->of[1 + counter] += settings.periods[counter];                                  \
        return 0;                                                                                  \
    }

ON_OVERFLOW(0)
ON_OVERFLOW(1)
ON_OVERFLOW(2)
#endif
