/* A gate's checks and verdict in words. */
#pragma once

#include "result/result.h"

/* Each gives the checks their notes, and the gate its summary. */
void word_gate(struct pool *pool, struct result *result);
void word_self_check(struct pool *pool, struct result *result, uint64_t time_limit_ns);
