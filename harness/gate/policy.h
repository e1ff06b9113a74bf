/*
 * The gate's policy. A gate passes only if every check is proven within its limit, or excused by
 * the table in analysis/decide.c. All of it is pure functions of a result's samples.
 */
#pragma once

#include "result/result.h"
#include "scenario/scenario.h"

/* What the user asked of the whole gate. */
struct demands {
    double margin;
    double error_margin;
    double memory_margin;
    bool by_work;   /* counts decide, and nothing is timed */
    bool by_replay; /* with by_work: they are taken on a timeline */
    text_list accepted;
};

/* That, for one scenario in one mode. */
struct policy {
    struct demands demands;
    const char *base; /* variants by name; NULL, both, to check budgets alone */
    const char *candidate;
    const struct budget *budgets;
    size_t budget_count;
    bool identical;   /* the sides are the same bytes or command, with the same settings */
    bool with_agents; /* so the blocks are few and long */
    bool compares_error;
    bool counts_work;
    bool has_slowdown; /* the sides' slowdowns can be measured, should a check need them */

    const char *replayed;         /* the scenario whose errors stand in for the live ones, if any */
    const char *why_not_replayed; /* in a gate by replay, if it could not be */

    const char *where;            /* as in struct check */
    size_t scenario_count;        /* in the gate, which share the chance of a false regression */
    bool has_later_scenarios;     /* in which a program or a line may yet run */
    text_list attached_elsewhere; /* the candidate's programs that any mode attaches */
    double spent[PASS_COUNT];     /* the part of each pass's time that has gone */
    double left_ns[PASS_COUNT];   /* and what is left of it */
};

/* All the checks of one of the result's scenarios, given the samples so far. */
check_list policy_checks(struct pool *pool, const struct policy *policy,
                         const struct result *result, const struct scenario_result *scenario);
enum verdict policy_verdict(check_list checks);
/* Whether no more measuring can give a pass. */
bool policy_is_lost(const struct policy *policy, check_list checks);
/* `earlier` is the verdict with which an earlier scenario has lost the gate, or VERDICT_NONE. */
bool policy_wants_more(const struct policy *policy, check_list checks, enum pass pass,
                       enum verdict earlier);
/* Whether all that the cost pass still lacks is older copies. */
bool policy_waits_only_for_age(check_list checks);
/* With agents: whether the next block should be a long one. */
bool policy_wants_long_block(const struct scenario_result *scenario, check_list checks);
/* Stands for a mode that was skipped, or could not be replayed. */
struct check policy_skipped_mode(struct pool *pool, const struct policy *policy,
                                 const char *scenario);
