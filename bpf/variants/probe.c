/* Kepler v0.7.12 at rate 0: all five steps on every switch. */
#include "variants/kepler_steps.h"

ON_SWITCH(probe)
{
    bill_outgoing(env, prev, read_clock(env));
    store_start(env, next->pid, read_clock(env));
}
