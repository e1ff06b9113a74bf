/* A gate's verdict in words: the one reason, then losses, gains, excuses and what to do. */
#pragma once

#include "result/result.h"

/* Each gives the checks their notes, and the gate its sentences. */
void word_gate(struct pool *pool, struct result *result);
void word_self_check(struct pool *pool, struct result *result, uint64_t time_limit_ns);
