/* The keys of a hash map, each in a numbered slot, in the order in which they were last used. */
#pragma once

#include "base/index.h"

struct key_slot {
    uint32_t next; /* in its bucket, or among the free */
    uint32_t newer;
    uint32_t older;
    uint32_t hash;
};

/* All zero but for the first two is empty. Slots are INDEX_NONE where there is none. */
struct key_table {
    struct pool *pool;
    uint32_t key_size;
    uint32_t count;
    LIST(struct key_slot) slots;
    LIST(char) keys;
    id_list buckets;
    uint32_t first_free;
    uint32_t newest;
    uint32_t oldest;
};

uint32_t key_table_find(const struct key_table *table, const char *key);
/* The key must be new, and lie outside the table. Its slot may be one past the last so far. */
uint32_t key_table_add(struct key_table *table, const char *key);
void key_table_remove(struct key_table *table, uint32_t slot);
/* Makes it the newest. */
void key_table_use(struct key_table *table, uint32_t slot);
const char *key_table_key(const struct key_table *table, uint32_t slot);
/* From the oldest. `slot` is INDEX_NONE for the first. */
uint32_t key_table_next(const struct key_table *table, uint32_t slot);
