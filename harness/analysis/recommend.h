/* Which variant to use, and which setting of Kepler or of an agent. */
#pragma once

#include "analysis/standing.h"

#define DEFAULT_MAX_ERROR 0.05

/*
 * `by` is BY_ALL, TIME_METRIC or a counter's name. `gate` and `explain` get none: they look at one
 * change, and rank nothing.
 */
struct recommendation recommend(struct pool *pool, const struct result *result, double max_error,
                                const char *by);
