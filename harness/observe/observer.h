/* Observers: neighbours of the switch counter that explain what skews a benchmark. */
#pragma once

#include "analysis/charge_log.h"
#include "result/fields.h"
#include "scenario/scenario.h"

struct observers;

/*
 * Loads those that are `chosen`; they stop with `pool`. What they find is added to `result`, in
 * `result_pool`. One that cannot work here says why in its `missing` list and does nothing more.
 */
struct observers *observers_open(struct pool *pool, const bool chosen[OBSERVER_COUNT],
                                 struct pool *result_pool, struct observers_result *result);
/* Sends later findings elsewhere. */
void observers_redirect(struct observers *observers, struct pool *result_pool,
                        struct observers_result *result);
bool observers_start(struct observers *observers, struct error *err);
/* Call it several times a second. */
bool observers_tend(struct observers *observers, struct error *err);
/*
 * Adds what has happened since the last call. With `log`, only the workload's processes
 * are named.
 */
bool observers_collect(struct observers *observers, const struct charge_log *log,
                       struct error *err);
/* The last collection of a round. */
bool observers_finish(struct observers *observers, const struct charge_log *log, struct error *err);

/* One observer's part of the result, which begins with a struct observation, and its shape. */
struct observation *observer_result(struct observers_result *result, enum observer_kind kind);
const struct shape *observer_shape(enum observer_kind kind);
/* Whether it has anything to observe with. */
bool observer_works(const struct observers *observers, enum observer_kind kind);
