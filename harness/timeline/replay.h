/*
 * Runs built-in variants over a timeline, all in one pass, and scores them as a live round
 * would.
 */
#pragma once

#include "scenario/scenario.h"
#include "timeline/timeline.h"

/* A scenario with the timeline's name and interval, for the caller to give variants and settle. */
struct scenario replay_scenario(const struct timeline *timeline);
/* Adds the scenario to `result`, whose seed drives the variants' random choices. */
bool replay(struct pool *pool, struct timeline *timeline, struct scenario *scenario,
            struct result *result, struct error *err);
