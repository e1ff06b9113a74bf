/* Lists and ranges of sample rates, as --rates takes them. */
#pragma once

#include "base/pool.h"

typedef LIST(uint64_t) rate_list;

/*
 * Commas separate rates and ranges. FIRST..LAST has ten rates to a decade, in equal ratios as far
 * as whole numbers allow, and FIRST..LAST:COUNT has that many.
 */
bool rates_parse(struct pool *pool, const char *text, rate_list *rates, struct error *err);
