/*
 * A proposal for Kepler: `probe` for ON ms, then nothing for OFF ms. Every CPU flips the one
 * flag.
 */
#include "variants/kepler_steps.h"

ON_SWITCH(window)
{
    __u64 now_ns = read_clock(env);
    struct shared_state *state = shared_state(env);
    struct cpu_state *cpu = cpu_state(env);
    if (!cpu)
        return;
    if (!cpu->mark_ns)
        cpu->mark_ns = now_ns;
    __u64 phase_ms = state->paused ? settings_of(env)->off_ms : settings_of(env)->value;
    if (now_ns - cpu->mark_ns >= phase_ms * 1000000) {
        state->paused = !state->paused;
        cpu->mark_ns = now_ns;
    }
    if (state->paused)
        return;
    bill_outgoing(env, prev, now_ns);
    store_start(env, next->pid, now_ns);
}
