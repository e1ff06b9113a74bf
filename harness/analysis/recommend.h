/* Which variant to use, and which setting of Kepler or of an agent. */
#pragma once

#include "analysis/standing.h"

#define DEFAULT_MAX_ERROR 0.05
/* Kepler has it from v0.8.0. */
#define KEPLER_IDLE_SETTING "EXCLUDE_SWAPPER_PROCESS=true"

/*
 * Fills in the result's caveats, and its recommendation but for the words. That must have its
 * `by` and `max_error`.
 */
void recommend(struct pool *pool, struct result *result);
/*
 * For each variant of a scenario that is being measured: whether more rounds could settle
 * something that the recommendation will say of it.
 */
bool *recommend_wants_rounds(struct pool *pool, const struct result *result,
                             const struct scenario_result *scenario);
