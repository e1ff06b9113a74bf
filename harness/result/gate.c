#include "result/gate.h"

const char *const verdict_names[] = {NULL, "pass", "regression", "inconclusive", "excused", NULL};

const char *const check_kind_names[] = {NULL,    "job",     "gap",   "error",    "cost",
                                        "work",  "program", "hooks", "slowdown", "memory",
                                        "lines", "budget",  NULL};

const char *const reason_names[REASON_COUNT + 1] = {
    [REASON_FEW_CALLS] = "too few calls",
    [REASON_FEW_ROUNDS] = "too few rounds",
    [REASON_FEW_BLOCKS] = "too few blocks",
    [REASON_YOUNG] = "young",
    [REASON_LOWER_BOUND] = "lower bound",
    [REASON_BASE_LOWER_BOUND] = "base is a lower bound",
    [REASON_BOTH_LOWER_BOUNDS] = "both are lower bounds",
    [REASON_NO_TRUTH] = "no truth",
    [REASON_NONE_IN_BASE] = "none in base",
    [REASON_IDLE] = "idle",
    [REASON_NO_RATIO] = "no ratio",
    [REASON_CROWDED] = "no idle time",
    [REASON_LEFT_OUT] = "left out",
    [REASON_NEVER_CALLED] = "never called",
    [REASON_MAIN_PATH] = "main path never ran",
    [REASON_SIDE_PATH] = "changed lines never ran",
    [REASON_REMOVED_LINES] = "removed lines never ran",
    [REASON_NOT_COUNTED] = "not counted",
    [REASON_MODE_SKIPPED] = "mode skipped",
    [REASON_NOT_REPLAYED] = "not replayed",
    [REASON_FEW_SWITCHES] = "too few switches",
    [REASON_HOOKS] = "dearer hooks",
    [REASON_SYSCALLS] = "traces system calls",
    [REASON_TIMERS] = "timers",
    [REASON_WAKE_UPS] = "wakes its reader",
    [REASON_UNREADABLE] = "unreadable",
    [REASON_BILLS_NOTHING] = "bills nothing",
    [REASON_NEITHER_BILLS] = "neither bills",
    [REASON_BILLS_THREADS] = "bills threads",
    [REASON_IMPOSSIBLE] = "impossible total",
    [REASON_REMOVED] = "removed",
    [REASON_NO_LONGER_RUNS] = "no longer runs",
    [REASON_NO_EFFECT] = "writes nothing",
    [REASON_FEWER_PROCESSES] = "fewer processes",
    [REASON_UNWRITTEN] = "no longer written",
    [REASON_FAILING] = "stores fail",
    [REASON_GROWING] = "only grows",
    [REASON_SHRUNK] = "shrunk",
};

const char *const excuse_names[EXCUSE_COUNT + 1] = {
    [EXCUSE_SAME_CODE] = "same_code",         [EXCUSE_TOO_SMALL] = "too_small",
    [EXCUSE_MINOR_PART] = "minor_part",       [EXCUSE_FAILURE_PATH] = "failure_path",
    [EXCUSE_BASE_IS_WRONG] = "base_is_wrong", [EXCUSE_OTHER_SCENARIO] = "other_scenario",
    [EXCUSE_ACCEPTED] = "accepted",           [EXCUSE_ACCEPTED_LOSS] = "accepted_loss",
    [EXCUSE_IDLE_SETTING] = "idle_setting",
};
