/* Truth: the kernel's own accounting of every task, gathered off the switch path. */
#pragma once

#include "analysis/event_sink.h"
#include "host/counters.h"

struct truth_reader;

struct truth_options {
    struct membership membership;
    uint64_t cgroup_id; /* 0, or the cgroup whose processes are the workload */
    const struct counters *counters;
    event_list counted;
    struct history *history;     /* NULL, or it gets every task, and a mark at each snapshot */
    struct event_sink *recorder; /* NULL, or where every event and every switch is to go */
};

/* Loads and attaches it. NULL on failure. It stops with `pool`. */
struct truth_reader *truth_open(struct pool *pool, struct charge_log *log,
                                const struct truth_options *options, struct error *err);
/* Takes every task's starting totals. Growth from here on goes into the charge log. */
bool truth_begin(struct pool *pool, struct truth_reader *truth, struct error *err);
/* Takes in the events so far. Call it several times a second. */
bool truth_tend(struct truth_reader *truth, struct error *err);
/* Brings every living task up to date. */
bool truth_snapshot(struct truth_reader *truth, struct error *err);
/* While the workloads are paused: waits for those of their tasks that are gone to end, or to be
 * freed. */
bool truth_catch_up(struct truth_reader *truth, bool until_freed, struct error *err);
/* Whether that gave up on some. */
bool truth_is_behind(const struct truth_reader *truth);
/* From now on it follows tasks, but logs and records nothing. */
void truth_stop_logging(struct truth_reader *truth);
/* The workloads' CPU time since then, and before truth_begin(). */
double truth_unlogged_ns(const struct truth_reader *truth);
/* After the workloads have been reaped: waits for their tasks to end. */
bool truth_await_ends(struct truth_reader *truth, struct error *err);
/* Events that were dropped, and tasks whose end was never seen. Either makes truth too low. */
double truth_losses(const struct truth_reader *truth);
/* Whether tasks exist that the harness's PID namespace hides from it. */
bool truth_is_confined(const struct truth_reader *truth);
/* Stops recording switches, and passes on the drops that no later record has reported. */
bool truth_finish_recording(struct truth_reader *truth, struct error *err);
