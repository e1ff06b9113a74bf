/* A hash table from a pair of integers to a position in some list. All zero is the empty index. */
#pragma once

#include "base/pool.h"

#define INDEX_NONE UINT32_MAX

struct index_slot;

struct index {
    struct index_slot *slots;
    size_t capacity;
    size_t count;
};

uint32_t index_get(const struct index *index, uint64_t key, uint32_t subkey);
void index_put(struct pool *pool, struct index *index, uint64_t key, uint32_t subkey,
               uint32_t position);
void index_remove(struct index *index, uint64_t key, uint32_t subkey);
