/*
 * The agents of one accuracy round. Each is scraped in its own time, so none waits for another, and
 * one that fails leaves the round to the rest. Call these in the order in which they stand.
 */
#pragma once

#include "measure/session.h"
#include "measure/truth.h"

struct round_agents;

/* Starts or finds those that are chosen. One that fails is no longer chosen. NULL on failure. */
struct round_agents *round_agents_start(struct pool *pool, struct session *session, bool *chosen,
                                        struct charge_log *log, struct error *err);
/* For the truth reader to fill. NULL if the round has no agents. */
struct history *round_agents_history(const struct round_agents *self);
/* `top_cgroup_id` holds all the workload, or is 0. */
void round_agents_follow(struct round_agents *self, struct truth_reader *truth,
                         uint64_t top_cgroup_id);

/* Until each one's page is recent enough to start from. `waiting` must lead to the next function.
 */
bool round_agents_await_start(struct round_agents *self, const struct wait_options *waiting,
                              struct error *err);
/* Call it several times a second. */
bool round_agents_tend(struct round_agents *self, struct error *err);
/* Call it just after truth's snapshot at the start, and at the end of each interval. */
void round_agents_mark_edge(struct round_agents *self);
/*
 * Waits until each has caught up with the last edge, adds its amounts to the log, and stops it.
 * Sets `lags` for those that have no error by interval.
 */
bool round_agents_finish(struct round_agents *self, const struct wait_options *waiting, bool *lags,
                         struct error *err);
