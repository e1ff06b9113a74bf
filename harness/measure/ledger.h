/* The truth ledger: the kernel's own accounting of every task, gathered off the switch path. */
#pragma once

#include "host/counters.h"
#include "measure/census.h"
#include "result/result.h"

struct ledger;
struct recorder;

struct ledger_options {
    struct membership membership;
    uint64_t cgroup_id; /* 0, or the cgroup whose processes are the workload */
    const struct counters *counters;
    event_list counted;
    struct recorder *recorder; /* NULL, or where every event and every switch is to go */
};

/* Loads and attaches it. NULL on failure. It stops with `pool`. */
struct ledger *ledger_open(struct pool *pool, struct books *books,
                           const struct ledger_options *options, struct error *err);
/* Takes every task's starting totals. Growth from here on goes into the books. */
bool ledger_begin(struct pool *pool, struct ledger *ledger, struct error *err);
/* Takes in the events so far. Call it several times a second. */
bool ledger_tend(struct ledger *ledger, struct error *err);
/* Brings every living task up to date. */
bool ledger_snapshot(struct ledger *ledger, struct error *err);
/* After the workloads have been reaped: waits for their tasks to end, or to be freed. */
bool ledger_settle(struct ledger *ledger, bool until_freed, struct error *err);
/* The workloads' tasks whose release has not been seen. */
size_t ledger_unfreed(const struct ledger *ledger);
/* Events that were dropped, and tasks whose end was never seen. Either makes truth too low. */
double ledger_losses(const struct ledger *ledger);
/* Whether tasks exist that the harness's PID namespace hides from it. */
bool ledger_is_confined(const struct ledger *ledger);
/* Stops recording switches, and passes on the drops that no later record has reported. */
bool ledger_finish_recording(struct ledger *ledger, struct error *err);
