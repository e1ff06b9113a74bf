/* From all rounds' scores to estimates. */
#pragma once

#include "result/figures.h"

/* With fewer, no spread says much, however small it is. */
#define LEAST_PRECISE_ROUNDS 8

/*
 * Turns the samples into estimates, and the rounds into totals. It can be called again after more
 * rounds. With a target, it also says whether the scenario's precision has been reached.
 */
void rounds_summarise(struct pool *pool, struct scenario_result *scenario);
/* Gives one figure its estimate, from its samples. */
void rounds_settle(const struct scenario_result *scenario, const struct figure *figure,
                   struct estimate *estimate);
/* The counters of which the workload had any events. */
text_list rounds_judged_counters(struct pool *pool, const struct scenario_result *scenario);
/* One round's idle_share, given the time billed to the idle task and to all processes. */
double rounds_idle_share(double idle_ns, double processes_ns);
