/* Kepler v0.7.12 at rate N: one countdown for all CPUs; a priming switch, then a recorded one. */
#include "variants/kepler_steps.h"

ON_SWITCH(sampled)
{
    __u64 now_ns = read_clock(env);
    struct shared_state *state = shared_state(env);
    if (state->countdown == 0) {
        state->countdown = settings_of(env)->value;
        bill_outgoing(env, prev, now_ns);
        store_start(env, next->pid, read_clock(env));
        return;
    }
    if (state->countdown == 1) {
        struct slice discarded = {0};
        close_slice(env, prev, now_ns, &discarded);
        store_start(env, next->pid, now_ns);
        enter_process(env, next);
    }
    /* Another CPU may have counted down to 0 meanwhile; that must not wrap. */
    __u64 left = state->countdown;
    state->countdown = left ? left - 1 : 0;
}
