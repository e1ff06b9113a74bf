/* Which program of one variant stands for which of another. */
#pragma once

#include "result/result.h"

/* The attached program that fires on the same event as that section, or NULL. */
const struct program_result *program_on_event(const struct variant_result *variant,
                                              const char *section);
/*
 * What `program`, of `variant`, was in `other`: the program of that name, or else the one on its
 * event that `variant` lacks. NULL if it is new, or if either takes no part. `other` may be NULL.
 */
const struct program_result *program_counterpart(const struct variant_result *variant,
                                                 const struct program_result *program,
                                                 const struct variant_result *other);
