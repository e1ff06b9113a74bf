/* What the common helpers take on this host when everything that they touch is in the cache. */
#pragma once

#include "host/counters.h"
#include "result/result.h"

bool prices_measure(struct pool *pool, const struct counters *counters, price_list *prices,
                    struct error *err);
