/*
 * The order of slots: shuffled, and balanced so that in `count` blocks each takes each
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
/* Who has this position in this block. Ask in order, block by block and position by position. */
size_t order_at(struct order *order, size_t block, size_t position);
/* Rounded up to whole squares, but for a single block. */
size_t order_balanced_blocks(size_t wanted, size_t count);
