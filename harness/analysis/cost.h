/* From the slots of the cost and slowdown passes to estimates. */
#pragma once

#include "result/result.h"

/* A variant's ns per call in each round; NAN where it had no calls. */
number_list cost_per_round(struct pool *pool, const struct scenario_result *scenario,
                           const char *variant);
/* Round by round: `variant`'s ns per call over `other`'s, or less `other`'s. */
number_list cost_ratios(struct pool *pool, const struct scenario_result *scenario,
                        const char *variant, const char *other);
number_list cost_differences(struct pool *pool, const struct scenario_result *scenario,
                             const char *variant, const char *other);
/* Its programs' and its reader's part of the machine's CPU time. */
struct estimate cost_cpu_fraction(struct pool *pool, const struct scenario_result *scenario,
                                  const struct variant_result *variant, double alpha);
/* Fills in every variant's `cost` and `slowdown`, given the slots and the readers' samples. */
void cost_summarise(struct pool *pool, struct scenario_result *scenario);
