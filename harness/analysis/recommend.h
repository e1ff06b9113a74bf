/* Which variant to use, judged on CPU fraction and on the share of time that it misbills. */
#pragma once

#include "result/result.h"

#define DEFAULT_MAX_ERROR 0.05

/* Whether both figures were measured, and no other variant is better on both. */
bool recommend_on_frontier(const struct scenario_result *scenario,
                           const struct variant_result *variant);
/* `gate` and `explain` get none: they look at one change, and rank nothing. */
struct recommendation recommend(struct pool *pool, const struct result *result, double max_error);
