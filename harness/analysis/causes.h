/* How one variant's work differs from another's, and which lines are the likeliest to matter. */
#pragma once

#include "result/result.h"

struct work_pair {
    const struct scenario_result *scenario;
    const struct variant_result *before; /* may be NULL, for nothing at all */
    const struct variant_result *after;
};

/*
 * Every line's change, in its instructions and in each helper's calls, between two versions of a
 * program. Either may be NULL. The largest change in estimated time comes first.
 */
cause_list causes_by_line(struct pool *pool, struct work_pair pair,
                          const struct program_result *before, const struct program_result *after);
/* The few increases that should cost the most, over all programs or the one named. */
cause_list causes_likeliest(struct pool *pool, struct work_pair pair, const char *program);

/* The same over all programs; or, where the estimated time fell, the decreases. */
cause_list causes_of_difference(struct pool *pool, struct work_pair pair);

/* Changes in time for each call of the leading program, or of the one named. */
struct time_change {
    const char *program;
    double measured_ns;
    double estimated_ns;
    bool with_others;   /* the time of other programs is in both */
    text_list unpriced; /* helpers whose calls changed, but that have no price */
};

struct time_change causes_time_change(struct pool *pool, struct work_pair pair,
                                      const char *program);

/* The first regression in cost or work, or NULL. The next two say what it compared. */
const struct check *causes_check_to_explain(const struct gate *gate);
struct work_pair causes_pair_of(const struct result *result, const struct check *check);
/* NULL for all programs. */
const char *causes_program_of(const struct check *check);
