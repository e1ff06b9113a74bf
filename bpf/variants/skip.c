/*
 * Kepler v0.7.8's rule: no priming, so one process gets all counter growth since the last
 * sample.
 */
#include "variants/kepler_steps.h"

ON_SWITCH(skip)
{
    if (skips_switch(env))
        return;
    struct slice slice = {0};
    close_slice(env, prev, read_clock(env), &slice);
    charge_slice(env, prev, &slice);
    enter_process(env, prev);
    store_start(env, next->pid, read_clock(env));
}
