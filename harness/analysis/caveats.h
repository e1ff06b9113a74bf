/* The reasons not to trust a result's figures, found from its facts. All of it is pure. */
#pragma once

#include "analysis/decide.h"
#include "result/figures.h"

/* A bit for each enum caveat_code. */
typedef uint32_t caveat_set;
#define CAVEAT_BIT(code) ((caveat_set)1 << (code))

/* All of a result's. */
caveat_list caveats_find(struct pool *pool, const struct result *result);
/* Those of a scenario that is still being measured. */
caveat_list caveats_so_far(struct pool *pool, const struct result *result,
                           const struct scenario_result *scenario);
/* Those of the list that bear on one figure. */
caveat_set caveats_on(caveat_list caveats, const struct scenario_result *scenario,
                      const struct figure *figure, struct figure_owner owner);
/* Those that bear on any figure of the variant. With NULL, of the scenario or the run itself. */
caveat_set caveats_of(caveat_list caveats, const struct scenario_result *scenario,
                      const struct variant_result *variant);
/* The first in the set that has this effect, or CAVEAT_NONE. */
enum caveat_code caveat_with(caveat_set caveats, enum effect effect);
effect_set caveat_effects(caveat_set caveats);
/* Which of those that a decision was given left it undecided, or CAVEAT_NONE. */
enum caveat_code caveat_that_stopped(caveat_set caveats, struct decision decision);
