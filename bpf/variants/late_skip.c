/* Kepler v0.7.11 at rate N: it skips only after the expensive steps, and so saves little. */
#include "variants/kepler_steps.h"

ON_SWITCH(late_skip)
{
    __u64 now_ns = read_clock(env);
    struct slice slice = {0};
    close_slice(env, prev, now_ns, &slice);
    if (skips_switch(env))
        return;
    if (slice.time_us)
        charge_slice(env, prev, &slice);
    store_start(env, next->pid, now_ns);
    enter_process(env, prev);
}
