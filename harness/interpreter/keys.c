#include "interpreter/keys.h"

#include <string.h>

#define FIRST_BUCKETS 64

static inline uint32_t hash_of(const char *key, uint32_t size)
{
    uint64_t hash = 0;
    uint32_t at = 0;
    for (; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, key + at, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
    }
    for (; at < size; at++)
        hash = (hash ^ (unsigned char)key[at] ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
    return (uint32_t)(hash >> 32);
}

static uint32_t *bucket_of(const struct key_table *table, uint32_t hash)
{
    return &table->buckets.items[hash & (table->buckets.count - 1)];
}

const char *key_table_key(const struct key_table *table, uint32_t slot)
{
    return table->keys.items + (size_t)slot * table->key_size;
}

static inline uint32_t find(const struct key_table *table, const char *key, uint32_t size)
{
    uint32_t hash = hash_of(key, size);
    uint32_t slot = *bucket_of(table, hash);
    while (slot != INDEX_NONE && (table->slots.items[slot].hash != hash ||
                                  memcmp(table->keys.items + (size_t)slot * size, key, size) != 0))
        slot = table->slots.items[slot].next;
    return slot;
}

/* Most keys are an id, for which the compiler can do without a loop or a call. */
uint32_t key_table_find(const struct key_table *table, const char *key)
{
    if (!table->count)
        return INDEX_NONE;
    return table->key_size == sizeof(uint32_t) ? find(table, key, sizeof(uint32_t))
                                               : find(table, key, table->key_size);
}

static void put_in_bucket(struct key_table *table, uint32_t slot)
{
    uint32_t *bucket = bucket_of(table, table->slots.items[slot].hash);
    table->slots.items[slot].next = *bucket;
    *bucket = slot;
}

static void grow_buckets(struct key_table *table)
{
    if (!table->buckets.count)
        table->first_free = table->newest = table->oldest = INDEX_NONE;
    EXTEND(table->pool, table->buckets,
           table->buckets.count ? table->buckets.count : FIRST_BUCKETS);
    memset(table->buckets.items, 0xff, table->buckets.count * sizeof(uint32_t));
    for (uint32_t slot = table->oldest; slot != INDEX_NONE; slot = table->slots.items[slot].newer)
        put_in_bucket(table, slot);
}

static void make_newest(struct key_table *table, uint32_t slot)
{
    struct key_slot *slots = table->slots.items;
    slots[slot].older = table->newest;
    slots[slot].newer = INDEX_NONE;
    *(table->newest == INDEX_NONE ? &table->oldest : &slots[table->newest].newer) = slot;
    table->newest = slot;
}

static void take_out_of_order(struct key_table *table, uint32_t slot)
{
    struct key_slot *slots = table->slots.items;
    struct key_slot own = slots[slot];
    *(own.older == INDEX_NONE ? &table->oldest : &slots[own.older].newer) = own.newer;
    *(own.newer == INDEX_NONE ? &table->newest : &slots[own.newer].older) = own.older;
}

uint32_t key_table_add(struct key_table *table, const char *key)
{
    if (2 * (size_t)table->count >= table->buckets.count)
        grow_buckets(table);

    uint32_t slot = table->first_free;
    if (slot == INDEX_NONE) {
        slot = (uint32_t)table->slots.count;
        ADD(table->pool, table->slots);
        EXTEND(table->pool, table->keys, table->key_size);
    } else {
        table->first_free = table->slots.items[slot].next;
    }

    memcpy(table->keys.items + (size_t)slot * table->key_size, key, table->key_size);
    table->slots.items[slot].hash = hash_of(key, table->key_size);
    put_in_bucket(table, slot);
    make_newest(table, slot);
    table->count++;
    return slot;
}

void key_table_remove(struct key_table *table, uint32_t slot)
{
    struct key_slot *slots = table->slots.items;
    uint32_t *link = bucket_of(table, slots[slot].hash);
    while (*link != slot)
        link = &slots[*link].next;
    *link = slots[slot].next;

    take_out_of_order(table, slot);
    slots[slot].next = table->first_free;
    table->first_free = slot;
    table->count--;
}

void key_table_use(struct key_table *table, uint32_t slot)
{
    if (slot == table->newest)
        return;
    take_out_of_order(table, slot);
    make_newest(table, slot);
}

uint32_t key_table_next(const struct key_table *table, uint32_t slot)
{
    if (slot == INDEX_NONE)
        return table->count ? table->oldest : INDEX_NONE;
    return table->slots.items[slot].newer;
}
