/* A hash table from a pair of integers to a position in some list. All zero is the empty index. */
#pragma once

#include "base/pool.h"

#define INDEX_NONE UINT32_MAX

struct index_slot {
    uint64_t key;
    uint32_t subkey;
    uint32_t occupant; /* position + 1; 0 in an empty slot */
};

struct index {
    struct index_slot *slots;
    size_t capacity;
    size_t count;
};

/* Looking up is inline, since a replay does little else. */
static inline size_t index_home(const struct index *index, uint64_t key, uint32_t subkey)
{
    uint64_t hash = (key ^ (subkey * 0xc2b2ae3d27d4eb4fULL)) * 0x9e3779b97f4a7c15ULL;
    return (hash >> 32) & (index->capacity - 1);
}

static inline struct index_slot *index_find(const struct index *index, uint64_t key,
                                            uint32_t subkey)
{
    for (size_t at = index_home(index, key, subkey);; at = (at + 1) & (index->capacity - 1)) {
        struct index_slot *slot = &index->slots[at];
        if (!slot->occupant || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

static inline uint32_t index_get(const struct index *index, uint64_t key, uint32_t subkey)
{
    return index->capacity ? index_find(index, key, subkey)->occupant - 1 : INDEX_NONE;
}

void index_put(struct pool *pool, struct index *index, uint64_t key, uint32_t subkey,
               uint32_t position);
void index_remove(struct index *index, uint64_t key, uint32_t subkey);
