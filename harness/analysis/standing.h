/* Where each variant stands on error and cost, given the decisions on its checks. */
#pragma once

#include "analysis/error_plan.h"

/*
 * One for each variant of the question's scenarios, by name. Those of a single scenario are in
 * its order.
 */
standing_list standings_for(struct pool *pool, const struct question *question);
/* Its part of the machine. Where that is only a lower bound, the part that its slowdown comes to.
 */
struct estimate standing_cost(const struct variant_result *variant);
