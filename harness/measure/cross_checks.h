/* The second sources of an accuracy round: lost switches, the cross-check, multiplexing, energy. */
#pragma once

#include "measure/session.h"

struct cross_checks;

/* Call it before the workloads start. NULL on failure. They stop with `pool`. */
struct cross_checks *cross_checks_open(struct pool *pool, struct session *session,
                                       struct workloads *workloads, struct error *err);
/* At the moment the round starts. */
void cross_checks_start(struct cross_checks *cross_checks);
/* At the end of each interval: what to multiply each counter's growth in it by. */
void cross_checks_interval(struct cross_checks *cross_checks, double scales[COUNTER_MAX]);
/* After the last interval. */
bool cross_checks_stop(struct cross_checks *cross_checks, struct round_result *round,
                       struct error *err);
/* Once the workloads have been reaped. */
void cross_checks_finish(struct cross_checks *cross_checks, struct round_result *round);
