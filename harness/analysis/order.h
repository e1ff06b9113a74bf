/*
 * The order of slots: shuffled, and balanced so that in `count` rounds each takes each
 * position once.
 */
#pragma once

#include "base/pool.h"

struct order {
    size_t count;
    uint64_t random;
    size_t *symbols;
    size_t *rows;
    size_t *columns;
};

struct order order_new(struct pool *pool, size_t count, uint64_t seed);
/* Who has this position in this round. Ask in order, round by round and position by position. */
size_t order_at(struct order *order, size_t round, size_t position);
/* Rounded up to whole blocks, but for a single round. */
size_t order_balanced_rounds(size_t wanted, size_t count);
