/* The gate: measures a scenario until its checks are decided or its time is up. */
#pragma once

#include "gate/policy.h"
#include "measure/session.h"

struct gate_options {
    const struct variant_spec *base; /* NULL, with `candidate`, to check budgets alone */
    const struct variant_spec *candidate;
    double margin;
    double error_margin;
    bool by_work;
    uint64_t counting_limit_ns; /* for a gate by work, within its time limit; 0 for none */
    text_list accepted;
    size_t scenario_count;
    bool compares_error; /* set by gate_plan() */
};

/* Chooses the variants and passes that the checks need, and settles the scenario. Loads nothing. */
bool gate_plan(struct pool *pool, struct scenario *scenario, struct gate_options *options,
               uint64_t time_limit_ns, struct error *err);
/* Adds the scenario and its checks to the result. Nothing is still running at the deadline. */
bool gate_scenario(struct run run, struct scenario *scenario, const struct gate_options *options,
                   uint64_t deadline_ns, struct error *err);
/* Gives the result its verdict, from its checks, and a regression its likeliest causes. */
void gate_conclude(struct pool *pool, struct result *result, const struct gate_options *options);
/* Gates identical programs, then known added costs, to find the least that it resolves. */
bool gate_self_check(struct run run, const struct scenario *scenario,
                     const struct gate_options *options, uint64_t deadline_ns, struct error *err);
