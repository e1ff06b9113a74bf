/*
 * The gate: measures each of its parts until the checks are decided or the time is up. Call
 * gate_add_modes() for each scenario, gate_plan() for each part, and then gate_measure() and
 * gate_replay_samplers(), or else gate_replay().
 */
#pragma once

#include "gate/policy.h"
#include "measure/session.h"
#include "scenario/rates.h"

/* Of a sampler, in a replay. */
#define GATE_PHASES 8

/* One scenario, with both sides in one mode. */
struct gate_part {
    struct scenario scenario;
    const struct variant_spec *base; /* NULL, with `candidate`, to check budgets alone */
    const struct variant_spec *candidate;
    bool is_further_mode; /* of the scenario of the part before */
    struct policy policy;
};

typedef LIST(struct gate_part) part_list;

/*
 * Adds a part for each mode of the sides of `given`: each sample rate, and their fallback programs
 * if those have changed. With no `rates`, a side that takes one is gated at 0 and 1000.
 */
bool gate_add_modes(struct pool *pool, struct gate_part given, rate_list rates, part_list *parts,
                    struct error *err);
/* Chooses the variants and passes that its checks need, and settles its scenario. Loads nothing. */
bool gate_plan(struct pool *pool, struct gate_part *part, uint64_t time_limit_ns,
               struct error *err);
/*
 * Adds each part's scenario to the result, and keeps `checks` up to date with them. Nothing is
 * still running at the deadline.
 */
bool gate_measure(struct run run, part_list parts, uint64_t deadline_ns, check_list *checks,
                  struct error *err);
/*
 * Where a sampler's errors were excused, replays both sides. If they land on the same switches,
 * those errors are judged in place of the live ones.
 */
bool gate_replay_samplers(struct run run, part_list parts, uint64_t deadline_ns, check_list *checks,
                          struct error *err);
/* As gate_measure(), on the timeline at that path, or with NULL on a synthetic host. */
bool gate_replay(struct run run, part_list parts, const char *timeline, uint64_t deadline_ns,
                 check_list *checks, struct error *err);
/* All the checks of the parts, from the result so far. */
check_list gate_checks(struct run run, part_list parts);
/* Refuses a budget on a program or counter that the scenario turned out to lack. */
bool gate_check_budgets(struct pool *pool, const struct scenario *scenario,
                        const struct scenario_result *out, struct error *err);
/* Gives the result its verdict, from its checks, and a regression its likeliest causes. */
void gate_conclude(struct pool *pool, struct result *result, part_list parts);
/* Gates identical programs, then known added costs, to find the least that it resolves. */
bool gate_self_check(struct run run, const struct scenario *scenario, struct demands demands,
                     uint64_t deadline_ns, struct error *err);
