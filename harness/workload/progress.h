/* Reads one workload's running total of work done, from wherever its scenario says. */
#pragma once

#include "keeper/keeper.h"

struct progress_counter;

/*
 * Call it before the keeper is made, which it gives a page to share if the workload takes one.
 * That descriptor closes with `until_forked`. NULL on failure.
 */
struct progress_counter *progress_counter_new(struct pool *pool, struct pool *until_forked,
                                              struct keeper_task *task, struct error *err);
/* Call it before the workload starts, and before any reading. */
bool progress_counter_open(struct pool *pool, struct progress_counter *counter,
                           const struct keeper *keeper, struct error *err);
/* NAN until the workload has begun to count. Fails if the total has fallen, or is gone. */
bool progress_counter_read(struct progress_counter *counter, double *done, struct error *err);
/* Says why it may have stood still for `waited_ns`, and what to do. Returns false. */
bool progress_counter_stood_still(const struct progress_counter *counter, uint64_t waited_ns,
                                  struct error *err);
