/* From all rounds' scores to estimates. */
#pragma once

#include "result/figures.h"

/* With fewer, no spread says much, however small it is. */
#define LEAST_PRECISE_ROUNDS 8
/* Fewer never give an interval that allows for stopping, so no variant is judged on fewer. */
#define LEAST_DECIDING_ROUNDS 4

/*
 * Turns the samples into estimates, and the rounds into totals. It can be called again after more
 * rounds. With a target, it also says whether the scenario's precision has been reached.
 */
void rounds_summarise(struct pool *pool, struct scenario_result *scenario);
/* Gives one figure its estimate, from its samples. */
void rounds_settle(const struct scenario_result *scenario, const struct figure *figure,
                   struct estimate *estimate);
/* The counters of which the workload had events, in the rounds of each variant that bills them. */
text_list rounds_judged_counters(struct pool *pool, const struct scenario_result *scenario);
/* Whether one cgroup has nearly all of the workload's time, so that any sampler gets it right. */
bool rounds_have_one_cgroup(const struct scenario_result *scenario);
/* One round's idle_share, given the time billed to the idle task and to all processes. */
double rounds_idle_share(double idle_ns, double processes_ns);
