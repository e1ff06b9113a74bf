#include "base/index.h"

/* A small table is kept sparse: a collision costs a mispredicted branch, and room costs little. */
#define SPARSE_CAPACITY 4096

static void grow(struct pool *pool, struct index *index)
{
    struct index old = *index;
    index->capacity = old.capacity ? old.capacity * 2 : 64;
    index->slots = NEW_ARRAY(pool, struct index_slot, index->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].occupant)
            *index_find(index, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
    pool_release(old.slots);
}

void index_put(struct pool *pool, struct index *index, uint64_t key, uint32_t subkey,
               uint32_t position)
{
    if (index->count * (index->capacity < SPARSE_CAPACITY ? 8 : 2) >= index->capacity)
        grow(pool, index);
    struct index_slot *slot = index_find(index, key, subkey);
    index->count += !slot->occupant;
    *slot = (struct index_slot){key, subkey, position + 1};
}

void index_remove(struct index *index, uint64_t key, uint32_t subkey)
{
    if (index_get(index, key, subkey) == INDEX_NONE)
        return;
    /* Linear probing needs no tombstones if later entries of the run move back into the hole. */
    size_t mask = index->capacity - 1;
    size_t hole = (size_t)(index_find(index, key, subkey) - index->slots);
    for (size_t at = (hole + 1) & mask; index->slots[at].occupant; at = (at + 1) & mask) {
        const struct index_slot *slot = &index->slots[at];
        if (((at - index_home(index, slot->key, slot->subkey)) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = *slot;
            hole = at;
        }
    }
    index->slots[hole].occupant = 0;
    index->count--;
}
