/* Results made up figure by figure, for the tests of what is concluded from them. */
#pragma once

#include "report/report.h"

#define FAULTS "page-faults"

/* A complete result with one informative scenario, in time and FAULTS, and no variants yet. */
struct result *made_result(struct pool *pool);
struct scenario_result *made_scenario(struct pool *pool, struct result *result, const char *name);
/* It bills time alone, with an interval of a point either way, and nothing to the idle task. */
struct variant_result *made_variant(struct pool *pool, struct scenario_result *scenario,
                                    const char *name, double cpu_fraction, double share);
/* The same, as a model of Kepler at that rate. */
struct variant_result *made_kepler(struct pool *pool, struct scenario_result *scenario, int rate,
                                   double cpu_fraction, double share);
/* Has it bill FAULTS too. */
void made_faults(struct pool *pool, struct variant_result *variant, double share);
struct estimate *made_score(const struct variant_result *variant, const char *metric,
                            enum score score);
/* That figure, with an interval of a point either way. */
struct estimate about(double value);

/* Draws the conclusions afresh, and returns the advice, a sentence to a line. */
const char *advice_on(struct pool *pool, struct result *result);
/* What a format makes of a result whose conclusions are drawn, with runs of white space as one. */
const char *report_on(struct pool *pool, struct result *result, const char *format);
