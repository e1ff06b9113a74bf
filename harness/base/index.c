#include "base/index.h"

struct index_slot {
    uint64_t key;
    uint32_t subkey;
    uint32_t occupant; /* position + 1; 0 in an empty slot */
};

static size_t home(const struct index *index, uint64_t key, uint32_t subkey)
{
    uint64_t hash = (key ^ (subkey * 0xc2b2ae3d27d4eb4fULL)) * 0x9e3779b97f4a7c15ULL;
    return (hash >> 32) & (index->capacity - 1);
}

static struct index_slot *find(const struct index *index, uint64_t key, uint32_t subkey)
{
    for (size_t at = home(index, key, subkey);; at = (at + 1) & (index->capacity - 1)) {
        struct index_slot *slot = &index->slots[at];
        if (!slot->occupant || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

static void grow(struct pool *pool, struct index *index)
{
    struct index old = *index;
    index->capacity = old.capacity ? old.capacity * 2 : 64;
    index->slots = NEW_ARRAY(pool, struct index_slot, index->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].occupant)
            *find(index, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
    pool_release(old.slots);
}

uint32_t index_get(const struct index *index, uint64_t key, uint32_t subkey)
{
    return index->capacity ? find(index, key, subkey)->occupant - 1 : INDEX_NONE;
}

void index_put(struct pool *pool, struct index *index, uint64_t key, uint32_t subkey,
               uint32_t position)
{
    if (index->count * 2 >= index->capacity)
        grow(pool, index);
    struct index_slot *slot = find(index, key, subkey);
    index->count += !slot->occupant;
    *slot = (struct index_slot){key, subkey, position + 1};
}

void index_remove(struct index *index, uint64_t key, uint32_t subkey)
{
    if (index_get(index, key, subkey) == INDEX_NONE)
        return;
    /* Linear probing needs no tombstones if later entries of the run move back into the hole. */
    size_t mask = index->capacity - 1;
    size_t hole = (size_t)(find(index, key, subkey) - index->slots);
    for (size_t at = (hole + 1) & mask; index->slots[at].occupant; at = (at + 1) & mask) {
        const struct index_slot *slot = &index->slots[at];
        if (((at - home(index, slot->key, slot->subkey)) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = *slot;
            hole = at;
        }
    }
    index->slots[hole].occupant = 0;
    index->count--;
}
