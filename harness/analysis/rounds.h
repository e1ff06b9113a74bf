/* From all rounds' scores to estimates. */
#pragma once

#include "result/result.h"

/* With fewer, no spread says much, however small it is. */
#define LEAST_PRECISE_ROUNDS 8

/*
 * Turns the samples into estimates, and the rounds into totals. It can be called again after more
 * rounds. With a target, it also says whether the scenario's precision has been reached.
 */
void rounds_summarise(struct scenario_result *scenario);
/* The same once no more will come, with the judged counters and a note if it is uninformative. */
void rounds_conclude(struct pool *pool, struct scenario_result *scenario);
