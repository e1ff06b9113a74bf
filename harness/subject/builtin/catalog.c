#include "subject/builtin/catalog.h"

#include "base/pool.h"

#include "variants/adaptive.bytes.h"
#include "variants/empty.bytes.h"
#include "variants/exact.bytes.h"
#include "variants/late_skip.bytes.h"
#include "variants/overflow.bytes.h"
#include "variants/padded.bytes.h"
#include "variants/paired.bytes.h"
#include "variants/probe.bytes.h"
#include "variants/sampled.bytes.h"
#include "variants/skip.bytes.h"
#include "variants/tick.bytes.h"
#include "variants/totals.bytes.h"
#include "variants/window.bytes.h"

extern const struct switch_handler adaptive_on_switch, empty_on_switch, exact_on_switch,
    late_skip_on_switch, padded_on_switch, paired_on_switch, probe_on_switch, sampled_on_switch,
    skip_on_switch, window_on_switch;

#define PROGRAM(file) .embedded = file##_object_bytes, .on_switch = &file##_on_switch
#define MOST_SKIPPED 1000000000

const struct builtin builtins[] = {
    {"empty", "empty", "returns at once: the floor under every cost", PROGRAM(empty)},
    {"probe", "probe", "every switch, as Kepler at rate 0", "Kepler v0.7.12", TOTALS_HASH,
     .is_kepler_rate = true, PROGRAM(probe)},
    {"sampled", "sampled:N", "one switch in N+1, as Kepler at rate N", "Kepler v0.7.12",
     TOTALS_HASH, VALUE_SKIPPED, .most = MOST_SKIPPED, .is_kepler_rate = true, PROGRAM(sampled)},
    {"late-skip", "late-skip:N", "skips only after the expensive steps", "Kepler v0.7.11",
     TOTALS_HASH, VALUE_SKIPPED, .most = MOST_SKIPPED, PROGRAM(late_skip)},
    {"skip", "skip:N", "one switch in N+1, without priming", "Kepler v0.7.8", TOTALS_HASH,
     VALUE_SKIPPED, .most = MOST_SKIPPED, .counters_unscaled = true, PROGRAM(skip)},
    {"window", "window:ON/OFF", "probe for ON ms, nothing for OFF ms", "a proposal for Kepler",
     TOTALS_HASH, VALUE_WINDOW, "20/80", 10000, PROGRAM(window)},
    {"exact", "exact", "every switch, from the scheduler's own total", NULL, TOTALS_TASK_STORAGE,
     .time_from_scheduler = true, PROGRAM(exact)},
    {"paired", "paired:N", "both ends of one random slice in N: unbiased", NULL,
     TOTALS_TASK_STORAGE, VALUE_ONE_IN, .most = MOST_SKIPPED, PROGRAM(paired)},
    {"adaptive", "adaptive:US", "all the time; counters as often as they need; US sets how seldom",
     NULL, TOTALS_CPU_TABLES, VALUE_OTHER, "750", 1000000, .time_from_scheduler = true,
     .differs_by_thread = true, PROGRAM(adaptive)},
    {"totals", "totals", "exact time with no switch program; no counters", NULL,
     TOTALS_TASK_STORAGE, .time_from_scheduler = true, .time_only = true,
     .embedded = totals_object_bytes},
    {"overflow", "overflow:N", "time as totals; a counter bills whoever is running every N events",
     NULL, TOTALS_TASK_STORAGE, VALUE_PERIOD, "101", 1000000, .time_from_scheduler = true,
     .interrupts = true, .embedded = overflow_object_bytes},
    {"tick", "tick:HZ", "a timer bills whoever is running", NULL, TOTALS_TASK_STORAGE, VALUE_HERTZ,
     "99", 10000, .interrupts = true, .embedded = tick_object_bytes},
    {"poll", "poll:MS", "no BPF: reads procfs every MS milliseconds", NULL, TOTALS_PROCFS,
     VALUE_MILLISECONDS, "1000", .most = 3600000, .time_only = true},
    {"padded", "padded:N", "probe plus N useless steps: a known regression", NULL, TOTALS_HASH,
     VALUE_OTHER, .most = 20000, PROGRAM(padded)},
};

const size_t builtin_count = COUNT_OF(builtins);
