/*
 * The second sources of an accuracy round: lost switches, the cross-check, inherited
 * counters, energy.
 */
#pragma once

#include "analysis/books.h"
#include "measure/session.h"

struct witnesses;

/* Call it before the workloads start. NULL on failure. They stop with `pool`. */
struct witnesses *witnesses_open(struct pool *pool, struct session *session,
                                 struct workloads *workloads, struct error *err);
/* At the moment the round starts. */
void witnesses_start(struct witnesses *witnesses);
/* At the end of each interval: what to multiply each counter's growth in it by. */
void witnesses_interval(struct witnesses *witnesses, double scales[COUNTER_MAX]);
/* After the last interval. */
bool witnesses_testify(struct witnesses *witnesses, const struct books *books,
                       struct round_result *round, struct error *err);
