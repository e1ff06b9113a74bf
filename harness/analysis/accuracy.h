/* From a round's charge log to its rows and scores. */
#pragma once

#include "analysis/charge_log.h"
#include "result/result.h"

/* What a round knows of one variant. */
struct scoring {
    bool attributes[METRIC_MAX]; /* all false if it was not in this round */
    bool is_truth[METRIC_MAX];   /* it stands in for truth, and cannot be scored */
    bool by_thread;
    bool lags; /* its charges may come intervals late */
    bool has_standard_error;
    size_t probe; /* the variant that error_vs_probe sets it against, or SIZE_MAX */
};

/*
 * Fills in `round`, whose number and energy are set, and adds its rows and samples to
 * `scenario`.
 */
void accuracy_score_round(struct pool *pool, const struct charge_log *log,
                          const struct scoring *scorings, bool by_cgroup,
                          struct round_result *round, struct scenario_result *scenario);
