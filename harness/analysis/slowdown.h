/* From the workload's own pace and measures, with each variant and without it, to estimates. */
#pragma once

#include "result/figures.h"

/* Block by block: the logarithm of how many times worse the workload did with the variant. */
struct log_ratios {
    number_list samples;   /* NAN for a block that has none */
    double resolution;     /* a change in that which the readings are too coarse to show */
    bool higher_is_better; /* so the ratio is without over with */
};

/* Of its time for each unit of progress, or with a name, of that measure. */
struct log_ratios slowdown_log_ratios(struct pool *pool, const struct scenario_result *scenario,
                                      const struct variant_result *variant, const char *measure);
/* The part by which it is worse: a time that rose by that much, or a rate that fell by it. */
double slowdown_of_ratio(double ratio, bool higher_is_better);
double slowdown_as_ratio(double worse, bool higher_is_better);
/* The sum of the slots in which that variant was attached. */
struct slowdown_slot slowdown_total(const struct scenario_result *scenario, const char *variant);
/* Whether it is of the elapsed time of whole runs. */
bool slowdown_is_of_job(const struct scenario_result *scenario);
/* Whether that measure was 0 in some run, so that it has no ratio. NULL asks of all. */
bool slowdown_met_zero(const struct scenario_result *scenario, const char *measure);

/* Fills in every variant's `slowdown` and `measures`. */
void slowdown_summarise(struct pool *pool, struct scenario_result *scenario);
/* The furthest that an interval on a slowdown, or on how much worse a measure is, reaches. */
double slowdown_widest_reach(const struct scenario_result *scenario, enum pass pass);
