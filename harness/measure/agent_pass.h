/*
 * A gate's cost pass where there are agents. An agent cannot be detached and kept, and two may not
 * be able to run at once, so each block starts each afresh and alone, for an interval.
 */
#pragma once

#include "measure/loop.h"

struct agent_pass_options {
    /*
     * Asked before each block. A long one lasts three intervals for each variant, to show work that
     * is done seldom, and goes among the long-lived slots.
     */
    bool (*wants_long_block)(void *context);
    void *context;
};

extern const struct pass_ops agent_pass;
