/*
 * The part of a result that is concluded from its figures: the caveats and the recommendation.
 * Both are codes with their arguments, which report/ turns into sentences. They are drawn afresh
 * whenever a result is opened.
 */
#pragma once

#include "result/estimate.h"

struct figure;
struct scenario_result;
struct variant_result;

/* A reason not to trust a figure. analysis/caveats.c says which figures, and how far. */
enum caveat_code {
    CAVEAT_NONE,
    CAVEAT_INCOMPLETE,
    CAVEAT_EMULATED,
    CAVEAT_AGENT_FAILED,
    CAVEAT_SUSPECT_TRUTH,
    CAVEAT_CPUS_CHANGED,
    CAVEAT_UNEVEN_COUNTER,
    CAVEAT_UNINFORMATIVE,
    CAVEAT_LOWER_BOUND,
    CAVEAT_SIDE_BY_SIDE,
    CAVEAT_OTHER_COUNTERS,
    CAVEAT_MULTIPLEXED,
    CAVEAT_UNCONFIRMED_COUNTER,
    CAVEAT_LOST_SWITCHES,
    CAVEAT_LOST_RECORDS,
    CAVEAT_COUNTERS_FELL,
    CAVEAT_SKIPPED_CALLS,
    CAVEAT_FEW_CALLS,
    CAVEAT_PROGRAM_LEFT_OUT,
    CAVEAT_MAIN_PATH,
    CAVEAT_OTHER_PROGRAMS,
    CAVEAT_BACKGROUND_LOAD,
    CAVEAT_STOLEN_TIME,
    CAVEAT_COUNT,
};

struct caveat {
    enum caveat_code code;
    const struct scenario_result *scenario; /* NULL for all, as is the next */
    const struct variant_result *variant;
    const char *about; /* the counter, program or operation; may be NULL */
    double amount;     /* how many, or what part; may be NAN */
};

typedef LIST(struct caveat) caveat_list;

/* Whether a variant's errors are within the limit. */
enum standing_code {
    STANDING_NOT_SCORED,
    STANDING_BILLS_NOTHING,
    STANDING_OVER_LIMIT,
    STANDING_UNDECIDED,
    STANDING_QUALIFIES,
};

/* What it is scored on, from the most to the least. An error is the smaller for what it omits. */
enum breadth { BREADTH_ALL, BREADTH_TIME, BREADTH_CGROUP };

/* Where one variant stands on error and cost. */
struct standing {
    const struct variant_result *variant;
    enum standing_code code;
    enum breadth breadth;

    /* The check that gave it that code; of several, the one with the highest figure. */
    const struct scenario_result *scenario;
    const struct figure *figure;
    const char *metric;
    struct estimate evidence;
    enum caveat_code stopped_by; /* what left that check undecided, if more rounds cannot help */

    double worst_share;      /* over the metrics that are judged */
    double idle_share;       /* the highest in any scenario */
    bool needs_idle_setting; /* its code holds only if Kepler is set to leave out the idle task */
    bool wants_rounds;

    double cpu_fraction; /* the mean over scenarios; for a lower bound, as its slowdown allows */
    double likely_cpu_fraction; /* by its slowdown's estimate, for the frontier; not stored */
    double ns_per_call;
    enum caveat_code cost_stopped_by; /* so it cannot be called the cheapest */
    bool on_frontier;
};

typedef LIST(struct standing) standing_list;

enum advice_code {
    ADVICE_NOT_ASKED, /* a gate, or `explain`, looks at one change and ranks nothing */
    ADVICE_USE,
    ADVICE_NONE_QUALIFIES,
    ADVICE_UNDECIDED,
    ADVICE_STOPPED,
    ADVICE_NO_ERRORS,
    ADVICE_NO_COSTS,
};

/* The answer among one group of variants. */
struct choice {
    enum advice_code code;
    enum caveat_code stopped_by;
    struct standing best; /* the one to use, or else the one that came closest; may be of none */
};

struct agent_advice {
    const char *agent;
    const char *setting; /* NULL if none that was measured qualifies */
};

struct recommendation {
    const char *summary; /* the first line of the advice */
    text_list details;   /* the rest */
    double max_error;
    const char *by;             /* "all", "time" or a counter */
    const char *variant;        /* the one to use, or NULL */
    const char *kepler_setting; /* each NAME=VALUE that Kepler needs, or NULL */
    struct choice overall;
    struct choice for_time;
    struct choice for_kepler;
    LIST(struct agent_advice) agents;
    standing_list standings;
};

/* For JSON. The names of CAVEAT_NONE and ADVICE_NOT_ASKED are NULL. */
extern const char *const caveat_names[CAVEAT_COUNT + 1];
extern const char *const standing_names[];
extern const char *const breadth_names[];
extern const char *const advice_names[];
