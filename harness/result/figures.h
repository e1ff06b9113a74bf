/*
 * The table of figures: a row for each thing that is measured of a variant. JSON, tables, CSV,
 * trackers, budgets and the advice all read it.
 *
 * To add a figure, give it an id here, a row in figures.c and a member in result.h, and have its
 * pass fill that member.
 */
#pragma once

#include "result/result.h"

enum pass {
    PASS_COST,
    PASS_ACCURACY,
    PASS_SLOWDOWN,
    PASS_MEASURES,
    PASS_HISTOGRAM,
    PASS_WORK,
    PASS_COUNT
};

/* Tables and files keep this order. */
enum figure_id {
    FIGURE_COST_VS_PROBE,
    FIGURE_NS_PER_CALL,
    FIGURE_NET_NS_PER_CALL,
    FIGURE_CPU_FRACTION,
    FIGURE_READER_FRACTION,
    FIGURE_SLOWDOWN,
    FIGURE_SLOWDOWN_NS_PER_SWITCH,
    FIGURE_MEASURE_WITH,
    FIGURE_MEASURE_WITHOUT,
    FIGURE_MEASURE_WORSE,
    FIGURE_P50_NS,
    FIGURE_P99_NS,
    FIGURE_STARTUP_NS,
    FIGURE_STARTUP_CPU_NS,
    FIGURE_PEAK_MEMORY_BYTES,
    FIGURE_LAG_NS,
    FIGURE_REPLAYED_CALLS,
    FIGURE_COUNTER_READS,
    FIGURE_REPLAYED_INSTRUCTIONS,
    FIGURE_REPLAYED_HELPER_CALLS,
    FIGURE_MOVED_LINES,
    /* One for each enum score, in that order. */
    FIGURE_COVERAGE,
    FIGURE_WAPE,
    FIGURE_SHARE,
    FIGURE_BIAS,
    FIGURE_SPREAD,
    FIGURE_MISSED,
    FIGURE_TOP10,
    FIGURE_MAE,
    FIGURE_MSE,
    FIGURE_MAPE,
    FIGURE_IDLE_SHARE,
    FIGURE_IDLE_NS,
    FIGURE_THREAD_SHARE,
    FIGURE_PEAK_BILLING,
    FIGURE_STANDARD_ERROR,
    FIGURE_MISBILLED_JOULES,
    FIGURE_MAP_BYTES,
    FIGURE_FAILED_CALLS,
    FIGURE_PROGRAM_CALLS_PER_S,
    FIGURE_PROGRAM_NS_PER_CALL,
    FIGURE_PROGRAM_CPU_FRACTION,
    FIGURE_INSTRUCTIONS,
    FIGURE_HELPER_CALLS,
    FIGURE_WORK,
    FIGURE_WAKE_UPS,
    FIGURE_COUNT,
};

/* The struct of result.h that holds a figure. */
enum figure_home {
    HOME_NONE,
    HOME_VARIANT,
    HOME_COST,
    HOME_SLOWDOWN,
    HOME_HISTOGRAM,
    HOME_AGENT,
    HOME_REPLAY,
    HOME_MEASURE, /* a variant has one for each measure */
    HOME_ERROR,   /* and one for each scope and metric */
    HOME_PROGRAM, /* and one of each of the last two for each program */
    HOME_PROGRAM_WORK,
};

enum unit {
    UNIT_FRACTION,
    UNIT_RATIO,
    UNIT_NS,
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_JOULES,
    UNIT_AMOUNT, /* of the metric: nanoseconds, or events; or of the measure */
    UNIT_AMOUNT_SQUARED,
    UNIT_PER_SWITCH,
};

enum worse { WORSE_HIGHER, WORSE_LOWER, WORSE_EITHER_WAY, WORSE_NEITHER_WAY };

/* How its samples become one estimate. docs/method.md says why. */
enum summary {
    SUMMARY_NONE, /* it has no samples, and is stored as a plain number */
    SUMMARY_MEAN,
    SUMMARY_MEDIAN,
    SUMMARY_RATIO,
    SUMMARY_PAIRED, /* the mean logarithm of with over without; analysis/slowdown.c takes it */
};

enum figure_use {
    USE_TRACKERS = 1 << 0,
    USE_BUDGETS = 1 << 1,
    USE_OVERVIEW = 1 << 2,     /* a column of the full report's main table */
    USE_FIRST_SCREEN = 1 << 3, /* and of a terminal's */
    USE_SHORT = 1 << 4,        /* where it goes without its interval, for want of room */
};

struct figure {
    const char *name; /* in CSV, trackers and budgets */
    enum figure_home home;
    const char *key; /* its member there, and so in JSON */
    size_t offset;
    enum summary summary;
    enum pass pass;
    enum unit unit;
    enum worse worse;
    double least; /* what it can be */
    double most;
    unsigned int uses;
    const char *heading; /* of its column in the main table, as page_table() takes it */
    const char *meaning; /* for that table's footnote; may be NULL */
};

extern const struct figure figures[FIGURE_COUNT];
extern const char *const pass_names[PASS_COUNT];
extern const char *const unit_names[];

#define EACH_FIGURE(figure)                                                                        \
    for (const struct figure *figure = figures; figure < figures + FIGURE_COUNT; figure++)

/* Whose figure is meant. */
struct figure_owner {
    const struct variant_result *variant;
    const char *metric; /* of an error, NULL for time; or the name of a measure */
    enum scope scope;   /* of an error */
    const struct program_result *program;
};

typedef LIST(struct figure_owner) owner_list;

/* The variant, and for an error that metric in the scope of its headline errors. */
struct figure_owner figure_owner_of(const struct variant_result *variant, const char *metric);
/* All in the variant that can have this figure: itself, or each of its errors, measures or
 * programs. */
owner_list figure_owners(struct pool *pool, const struct figure *figure,
                         const struct variant_result *variant);
/* NO_ESTIMATE if it was not measured. */
struct estimate figure_value(const struct figure *figure, struct figure_owner owner);
/* Where it is kept. NULL if the owner has no such figure, or if that is a plain number. */
struct estimate *figure_place(const struct figure *figure, struct figure_owner owner);
/* As CSV and trackers know it, such as "cpu_fraction" or "time_share_by_cgroup". */
const char *figure_full_name(struct pool *pool, const struct figure *figure,
                             struct figure_owner owner);
const struct figure *figure_of_score(enum score score);
/* A measure may have a unit of its own. */
const char *figure_unit_name(const struct figure *figure, struct figure_owner owner);
