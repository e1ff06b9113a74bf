/* Works out the figures that a result of an earlier schema lacks, from the amounts that it has. */
#pragma once

#include "result/result.h"

void backfill_figures(struct pool *pool, struct result *result);
