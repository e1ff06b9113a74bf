/* `probe` made dearer by N steps of useless work: a known regression, for checking the gate. */
#include "variants/kepler_steps.h"

ON_SWITCH(padded)
{
    bill_outgoing(env, prev, read_clock(env));
    __u64 now_ns = read_clock(env);
    store_start(env, next->pid, now_ns);

    /* Each step waits for the one before, so a CPU cannot overlap them. */
    for (__u64 step = settings_of(env)->value; step > 0; step--) {
        now_ns *= now_ns;
        __asm__ volatile("" : "+r"(now_ns));
    }
}
