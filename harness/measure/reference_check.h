/*
 * Checks `exact`, where it stands in for a counter's truth, against counters that the workload
 * inherits. Those lengthen its slices and crowd the PMU, so they get a round that is not scored.
 */
#pragma once

#include "analysis/charge_log.h"
#include "measure/session.h"

struct reference_check;

/* Call it before the workloads start. NULL on failure. The counters close with `pool`. */
struct reference_check *reference_check_open(struct pool *pool, const struct session *session,
                                             const struct workloads *workloads, struct error *err);
/* As the round begins: leaves out what services took to start. */
void reference_check_start(struct reference_check *check);
/* After the round: adds both totals to the session's counter details. */
void reference_check_finish(const struct reference_check *check, struct session *session,
                            const struct charge_log *log);
