/* The advice of a result: the options that steer it, and giving it. */
#pragma once

#include "cli/command.h"
#include "result/result.h"

/* Sets `max_error` and `by` from the options; or else, where they are not set, to the defaults. */
bool advice_read_options(const struct arguments *arguments, struct recommendation *advice,
                         struct error *err);
/* Draws the result's caveats and recommendation from its figures afresh, and words them. */
void advice_give(struct pool *pool, struct result *result);
