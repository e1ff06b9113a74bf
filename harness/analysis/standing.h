/* Where each variant stands on cost and error, for the frontier and the recommendation. */
#pragma once

#include "result/result.h"

/* What the error is judged by, besides TIME_METRIC or the name of a counter. */
#define BY_ALL "all"
/* A counter is judged if the workload has this many events in a round. Below, share is mostly luck.
 */
#define LEAST_EVENTS 10000

struct standing {
    const struct variant_result *variant;
    double
        cost; /* its CPU fraction; for a lower bound, what its slowdown allows it to be at most */
    bool cost_unproven;    /* a lower bound, and no slowdown was measured */
    struct estimate error; /* the worst share among the judged metrics that it bills */
    double error_bound;    /* the highest top of their intervals */
    bool time_only;        /* it lacks a counter that is judged */
    bool on_frontier;
};
typedef LIST(struct standing) standing_list;

/* The counters that have enough events to judge. */
text_list standing_judged_counters(struct pool *pool, const struct scenario_result *scenario);
/* What `by` comes to in this scenario: nothing, if it is a counter that has too few events there.
 */
text_list standing_metrics(struct pool *pool, const struct scenario_result *scenario,
                           const char *by);
/* The worst share among these metrics. NO_ESTIMATE if it has none. */
struct estimate standing_worst_share(const struct scenario_result *scenario,
                                     const struct variant_result *variant, text_list metrics);
/* One for each of the scenario's variants. `by` may be NULL, for all. */
standing_list standings_in(struct pool *pool, const struct scenario_result *scenario,
                           const char *by);
/* Those with both figures in every informative scenario: their mean cost, and their worst error. */
standing_list standings_overall(struct pool *pool, const struct result *result, const char *by);
