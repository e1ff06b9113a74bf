#include "result/advice.h"

const char *const caveat_names[CAVEAT_COUNT + 1] = {
    [CAVEAT_INCOMPLETE] = "incomplete",
    [CAVEAT_EMULATED] = "emulated",
    [CAVEAT_AGENT_FAILED] = "agent_failed",
    [CAVEAT_SUSPECT_TRUTH] = "suspect_truth",
    [CAVEAT_CPUS_CHANGED] = "cpus_changed",
    [CAVEAT_UNEVEN_COUNTER] = "uneven_counter",
    [CAVEAT_UNINFORMATIVE] = "uninformative",
    [CAVEAT_LOWER_BOUND] = "lower_bound",
    [CAVEAT_SIDE_BY_SIDE] = "side_by_side",
    [CAVEAT_OTHER_COUNTERS] = "other_counters",
    [CAVEAT_MULTIPLEXED] = "multiplexed",
    [CAVEAT_UNCONFIRMED_COUNTER] = "unconfirmed_counter",
    [CAVEAT_LOST_SWITCHES] = "lost_switches",
    [CAVEAT_LOST_RECORDS] = "lost_records",
    [CAVEAT_COUNTERS_FELL] = "counters_fell",
    [CAVEAT_SKIPPED_CALLS] = "skipped_calls",
    [CAVEAT_FEW_CALLS] = "few_calls",
    [CAVEAT_PROGRAM_LEFT_OUT] = "program_left_out",
    [CAVEAT_MAIN_PATH] = "main_path",
    [CAVEAT_OTHER_PROGRAMS] = "other_programs",
    [CAVEAT_BACKGROUND_LOAD] = "background_load",
    [CAVEAT_STOLEN_TIME] = "stolen_time",
};

const char *const standing_names[] = {"not_scored", "bills_nothing", "over_limit", "undecided",
                                      "qualifies"};
const char *const breadth_names[] = {"all", "time", "cgroup"};
const char *const advice_names[] = {NULL,      "use",       "none_qualifies", "undecided",
                                    "stopped", "no_errors", "no_costs"};
