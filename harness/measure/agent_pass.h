/*
 * A gate's cost pass where there are agents. An agent cannot be detached and kept, and two may not
 * be able to run at once, so each block starts each afresh and alone, for an interval.
 */
#pragma once

#include "measure/blocks.h"

/* Starts the workloads. Everything ends with `pool`. NULL on failure. */
struct blocks *agent_pass_begin(struct pool *pool, struct session *session, struct error *err);
/*
 * Adds one block to the result, or on failure nothing. A long one lasts three intervals for each
 * variant, to show work that is done seldom, and goes among the long-lived slots.
 */
bool agent_pass_block(struct blocks *blocks, bool is_long, struct error *err);
