/* The checks that --max-error stands for, for one variant in one scenario. */
#pragma once

#include "analysis/caveats.h"

/* What the error is judged by, besides TIME_METRIC or the name of a counter. */
#define BY_ALL "all"

/* What is asked of a result. */
struct question {
    const struct result *result;
    const struct scenario_result *scenario; /* NULL for all */
    const char *by;
    double max_error;
    caveat_list caveats;
};

struct error_check {
    const struct figure *figure;
    const char *metric;
    struct estimate evidence;
    struct decision decision;
    enum caveat_code stopped_by; /* what left it undecided, whatever its interval */
};

/* `share` in each metric that is judged and that it bills, then `idle_share`. */
struct error_plan {
    struct error_check checks[METRIC_MAX + 1];
    size_t count; /* 0 if it bills none of those metrics */
    enum breadth breadth;
    bool needs_idle_setting;
};

/* The question that the result's own recommendation answers, of one scenario or with NULL of all.
 */
struct question question_of(const struct result *result, const struct scenario_result *scenario);
/* Whether it is one of the question's, and has errors that can tell variants apart. */
bool question_rests_on(const struct question *question, const struct scenario_result *scenario);
/* Whether this is so of another scenario, but not of this one. */
bool question_sets_aside(const struct question *question, const struct scenario_result *scenario);

struct error_plan error_plan(const struct question *question,
                             const struct scenario_result *scenario,
                             const struct variant_result *variant);
/* Its share in that metric; 0 in a counter for which it stands in for truth. */
struct estimate error_share(const struct scenario_result *scenario,
                            const struct variant_result *variant, const char *metric);
/* Whether it is Kepler at some rate: a model, an object or the exporter itself. */
bool is_kepler(const struct variant_result *variant);
