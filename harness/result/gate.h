/* The part of a result that a gate fills: its checks, its verdict and the causes. */
#pragma once

#include "result/advice.h"
#include "result/work.h"

/* A gate is never VERDICT_EXCUSED; only a check is. */
enum verdict {
    VERDICT_NONE,
    VERDICT_PASS,
    VERDICT_REGRESSION,
    VERDICT_INCONCLUSIVE,
    VERDICT_EXCUSED,
};

/* What a check is of. A verdict's first line takes its reason from the earliest kind. */
enum check_kind {
    CHECK_UNSTATED,
    CHECK_JOB, /* that the candidate still does what the base does */
    CHECK_GAP, /* something that could not be measured */
    CHECK_ERROR,
    CHECK_COST,     /* all programs and readers, for each unit of the workload's progress */
    CHECK_WORK,     /* weighted counts: in all, or of one program */
    CHECK_PROGRAM,  /* one program's time, for each call */
    CHECK_HOOKS,    /* the cost, with what calling the programs takes */
    CHECK_SLOWDOWN, /* and with all that no statistic has */
    CHECK_MEMORY,
    CHECK_LINES, /* of cache, that move between CPUs */
    CHECK_BUDGET,
};

/* Why a check has its verdict, where no interval says. gate/checks.c has the effect of each. */
enum reason {
    REASON_NONE,

    REASON_FEW_CALLS,
    REASON_FEW_ROUNDS,
    REASON_FEW_BLOCKS,
    REASON_YOUNG,
    REASON_LOWER_BOUND,
    REASON_BASE_LOWER_BOUND,
    REASON_BOTH_LOWER_BOUNDS,
    REASON_NO_TRUTH,
    REASON_NONE_IN_BASE,
    REASON_IDLE,
    REASON_NO_RATIO,
    REASON_CROWDED,

    REASON_LEFT_OUT,
    REASON_NEVER_CALLED,
    REASON_MAIN_PATH,
    REASON_SIDE_PATH,
    REASON_REMOVED_LINES,
    REASON_NOT_COUNTED,
    REASON_MODE_SKIPPED,
    REASON_NOT_REPLAYED,
    REASON_FEW_SWITCHES,
    REASON_HOOKS,
    REASON_SYSCALLS,
    REASON_TIMERS,
    REASON_WAKE_UPS,

    REASON_UNREADABLE,
    REASON_BILLS_NOTHING,
    REASON_NEITHER_BILLS,
    REASON_BILLS_THREADS,
    REASON_IMPOSSIBLE,
    REASON_REMOVED,
    REASON_NO_LONGER_RUNS,
    REASON_NO_EFFECT,
    REASON_FEWER_PROCESSES,
    REASON_UNWRITTEN,
    REASON_FAILING,
    REASON_GROWING,
    REASON_SHRUNK,
    REASON_COUNT,
};

/* Why a check need not be met. analysis/decide.c has the table. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_SAME_CODE,
    EXCUSE_TOO_SMALL,
    EXCUSE_MINOR_PART,
    EXCUSE_FAILURE_PATH,
    EXCUSE_BASE_IS_WRONG,
    EXCUSE_OTHER_SCENARIO,
    EXCUSE_ACCEPTED,
    EXCUSE_ACCEPTED_LOSS,
    EXCUSE_IDLE_SETTING,
    EXCUSE_COUNT,
};

/* For JSON. Each starts and ends with NULL. */
extern const char *const verdict_names[];
extern const char *const check_kind_names[];
extern const char *const reason_names[];
extern const char *const excuse_names[];

/* What --accept takes, besides the names of programs, maps, time and counters. */
#define ACCEPT_TOTALS "totals"
#define ACCEPT_IDLE "idle"
#define ACCEPT_HOOKS "hooks"
#define ACCEPT_TIMERS "timers"
#define ACCEPT_WAKE_UPS "wake-ups"
#define ACCEPT_MEMORY "memory"
#define ACCEPT_MOVED_LINES "moved-lines"
#define ACCEPT_PROCESSES "processes"
#define ACCEPT_MAPS "maps" /* for calls whose map cannot be told */
#define ACCEPT_YOUNG "young"

#define BY_REPLAY "replay"

/* What the cost of agents is for each of. */
#define PER_WORKLOAD_TIME "second of the workload's CPU time"

struct check {
    const char *name;
    const char *scenario;
    const char *where; /* what tells that from the gate's others, such as "at rate 1000" */
    enum check_kind kind;
    const char *figure;  /* of an error or a budget, by its name */
    const char *variant; /* that a budget is on */
    const char *about;   /* the program, map or metric; what --accept takes */
    const char *detail;  /* the facts that go with its reason or kind; may be NULL */

    const char *unit; /* such as "ratio", "fraction" or "ns" */
    const char *per;  /* what a cost is for each of, such as "call" or "switch" */
    double value;
    double low;
    double high;
    double limit;
    bool at_least;             /* the limit is a minimum */
    bool long_lived;           /* the figure is from loads that had run for a while */
    double calls;              /* that each of those had had */
    double before;             /* the base's own amount, where the value compares two */
    double after;              /* the candidate's */
    struct estimate change_ns; /* candidate less base, for each `per` */

    enum verdict verdict;
    enum reason reason;
    enum caveat_code stopped_by;
    enum excuse excuse;
    const char *note;

    /* These are for the measuring loop and the wording, and are not stored. */
    int pass; /* the enum pass whose samples decide it */
    bool wants_samples;
    bool is_striking; /* its estimate is clearly past the limit, or as far the other way */
    bool can_be_accepted;
};

typedef LIST(struct check) check_list;

/* A change in what a program does, which may be why it became dearer. */
struct cause {
    const char *scenario;
    const char *program;
    const char *helper; /* NULL for plain instructions */
    struct source_place place;
    double before; /* for each run of the program */
    double after;
    double ns; /* what the prices make of that; NAN if there is none */
};

typedef LIST(struct cause) cause_list;

struct gate {
    enum verdict verdict;
    const char *summary; /* the one reason for it */
    text_list losses;    /* sentences, as are the next five */
    text_list undecided;
    text_list gains;
    text_list excused;
    text_list remedies;
    text_list notes;
    const char *base;
    const char *candidate;
    bool identical;
    double resolves; /* from --self-check */
    check_list checks;
    const char *by; /* "time", "work" or BY_REPLAY */
    cause_list causes;
    const char *explanation; /* how far the causes go; NULL unless cost or work regressed */
};
