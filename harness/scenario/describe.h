/*
 * What a result says of a scenario and its variants before any figure: shared by runs and
 * replays.
 */
#pragma once

#include "analysis/accuracy.h"
#include "scenario/scenario.h"

/* Appends the scenario to the result. The pointer holds until the next is appended. */
struct scenario_result *describe_scenario(struct pool *pool, struct result *result,
                                          const struct scenario *scenario, const char *counter_set,
                                          event_list counted);
/* How each variant is scored in a round. Those not `chosen` attribute nothing. */
struct scoring *describe_scorings(struct pool *pool, const struct scenario *scenario,
                                  event_list counted, const bool *chosen);
/* The position of `exact` among the variants, or SIZE_MAX. */
size_t describe_reference(const struct scenario *scenario);
/* Whether a counter has no truth but `exact`. */
bool describe_needs_reference(event_list counted);
/* Adds `exact` if it is needed. */
bool describe_add_reference(struct pool *pool, struct scenario *scenario, event_list counted,
                            struct error *err);
/*
 * Logs a variant's charges, with `scales` (or NULL) undoing multiplexing. The reference's are also
 * logged as truth, for the counters that have no other.
 */
void describe_log_charges(struct charge_log *log, const struct scenario *scenario,
                          event_list counted, size_t variant, charge_list charges,
                          const double *scales);
