/* The gate: measures a scenario until its checks are decided or its time is up. */
#pragma once

#include "measure/session.h"

struct gate_options {
    const struct variant_spec *base; /* NULL, with `candidate`, to check budgets alone */
    const struct variant_spec *candidate;
    double margin;
    uint64_t time_limit_ns;
};

/* Chooses the variants and passes that the checks need, and settles the scenario. Loads nothing. */
bool gate_plan(struct pool *pool, struct scenario *scenario, const struct gate_options *options,
               struct error *err);
/* How many checks a planned scenario can have. */
size_t gate_check_count(const struct scenario *scenario, const struct gate_options *options);
/* Adds the scenario and its checks to the result. `all_checks` counts those of the whole gate. */
bool gate_scenario(struct run run, struct scenario *scenario, const struct gate_options *options,
                   size_t all_checks, struct error *err);
/* Gives the result its verdict and summary, from its checks. */
void gate_conclude(struct pool *pool, struct result *result, const struct gate_options *options);
/* Gates identical programs, then known added costs, to find the least that it resolves. */
bool gate_self_check(struct run run, const struct scenario *scenario,
                     const struct gate_options *options, struct error *err);
