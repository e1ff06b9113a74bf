/* What a night was measured under, and what differs between two. Private to this folder. */
#pragma once

#include "fleet/fleet.h"

typedef LIST(struct fact) fact_list;

/* Their texts are the result's, or in `pool`. */
fact_list facts_of(struct pool *pool, const struct result *result);
/* As in "kernel: 6.1, then 6.12". Only what bears on that track. */
text_list facts_changed(struct pool *pool, const struct night *before, const struct night *after,
                        const struct track *track);
/* A replay is another scenario than the run that it replays. */
const char *facts_scenario_name(struct pool *pool, const struct scenario_result *scenario);
