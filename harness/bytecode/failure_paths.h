/* Finds the code that a program reaches only when a helper fails. */
#pragma once

#include "bytecode/flow.h"

/*
 * For each basic block, whether every path to it tests a helper's result and finds a failure. A
 * lookup that finds nothing counts as one. Where a result cannot be followed, the answer is false.
 * `runs` has a count for each basic block. A failure that has happened is part of ordinary work.
 */
bool *failure_paths(struct pool *pool, const struct flow *flow, const uint64_t *runs);
