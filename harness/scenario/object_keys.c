/* What a scenario file says of the objects in it: `layout` and `maps`. */
#include "scenario/keys.h"

#include "base/parse.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* The kernel takes no larger key or value. */
#define ITEM_SIZE_LIMIT (4 << 20)

static bool read_counter_names(const struct keys *keys, const struct node *node,
                               const char *names[COUNTER_MAX])
{
    text_list words = {0};
    if (node && !keys_words(keys, node, &words))
        return false;
    if (node && words.count > COUNTER_MAX)
        return REJECT_AT(keys, node, "at most %d names", COUNTER_MAX);
    for (size_t i = 0; i < words.count; i++)
        names[i] = words.items[i];
    return true;
}

static bool read_scale(const struct keys *keys, const struct node *node, double *scale)
{
    const char *text = NULL;
    char *end = NULL;
    if (!node || !keys_text(keys, node, &text))
        return !node;
    *scale = strtod(text, &end);
    return (!*end && *scale > 0 && isfinite(*scale)) ||
           REJECT_AT(keys, node, "\"%s\" is not a number above 0, such as 10 or 2.5", text);
}

bool keys_read_layout(const struct keys *keys, const struct node *node)
{
    enum {
        MAP,
        KEY,
        KEY_FIELD,
        TIME,
        UNIT,
        COUNTERS,
        EVENTS,
        CPU_ARRAYS,
        RATE,
        CGROUP,
        SCALE,
        COUNTER_SCALE,
        KEY_COUNT
    };
    static const char *const names[KEY_COUNT] = {"map",  "key",      "key_field", "time",
                                                 "unit", "counters", "events",    "cpu_arrays",
                                                 "rate", "cgroup",   "scale",     "counter_scale"};
    static const char *const key_kinds[] = {"process", "thread"};
    static const char *const units[] = {"ns", "us", "ms"};
    static const double units_ns[] = {1, 1e3, 1e6};
    const struct node *found[KEY_COUNT] = {0};
    struct layout *layout = keys->scenario->setup.layout = NEW(keys->pool, struct layout);
    size_t key_kind = 0;
    size_t unit = 0;
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[MAP] || !found[UNIT])
        return REJECT_AT(keys, node, "needs \"map\" and \"unit\"");
    if (!keys_text(keys, found[MAP], &layout->map) ||
        !keys_choice(keys, found[UNIT], units, COUNT_OF(units), &unit) ||
        (found[KEY] && !keys_choice(keys, found[KEY], key_kinds, COUNT_OF(key_kinds), &key_kind)) ||
        (found[KEY_FIELD] && !keys_text(keys, found[KEY_FIELD], &layout->key_field)) ||
        (found[TIME] && !keys_text(keys, found[TIME], &layout->time_field)) ||
        (found[CGROUP] && !keys_text(keys, found[CGROUP], &layout->cgroup_field)) ||
        (found[RATE] && !keys_text(keys, found[RATE], &layout->rate_variable)))
        return false;
    layout->owner = key_kind == 1 ? OWNER_TID : OWNER_PROCESS;
    layout->time_unit_ns = units_ns[unit];
    return read_scale(keys, found[SCALE], &layout->scale) &&
           read_scale(keys, found[COUNTER_SCALE], &layout->counter_scale) &&
           read_counter_names(keys, found[COUNTERS], layout->counter_fields) &&
           read_counter_names(keys, found[EVENTS], layout->event_arrays) &&
           read_counter_names(keys, found[CPU_ARRAYS], layout->cpu_arrays);
}

/* One number, or a number for each of some members. */
static bool read_numbers(const struct keys *keys, const struct node *node, constant_list *numbers)
{
    if (node->kind != NODE_MAP)
        return keys_text(keys, node, &ADD(keys->pool, *numbers)->value);
    EACH(member, node->children) {
        struct constant *number = ADD(keys->pool, *numbers);
        number->variable = member->key;
        if (!keys_text(keys, member, &number->value))
            return false;
    }
    return true;
}

/* Adds to the last map read. */
static bool read_entry(const struct keys *keys, const struct node *node)
{
    enum { KEY, VALUE, PROGRAM, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"key", "value", "program"};
    const struct node *found[KEY_COUNT] = {0};
    const struct variant_setup *setup = &keys->scenario->setup;
    struct map_entry *entry = ADD(keys->pool, setup->maps.items[setup->maps.count - 1].entries);
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[KEY] || !found[VALUE] == !found[PROGRAM])
        return REJECT_AT(keys, node,
                         "an entry needs \"key\", and one of \"value\" and \"program\"");
    return read_numbers(keys, found[KEY], &entry->key) &&
           (found[VALUE] ? read_numbers(keys, found[VALUE], &entry->value)
                         : keys_text(keys, found[PROGRAM], &entry->program));
}

static bool read_size(const struct keys *keys, const struct node *node, uint64_t most,
                      uint64_t *size)
{
    const char *text = NULL;
    return !node || (keys_text(keys, node, &text) &&
                     (parse_count(text, 1, most, size, keys->err) || keys_blame(keys, node)));
}

static bool read_map(const struct keys *keys, const struct node *node)
{
    enum { MAX_ENTRIES, KEY_SIZE, VALUE_SIZE, ENTRIES, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"max_entries", "key_size", "value_size",
                                                 "entries"};
    const struct node *found[KEY_COUNT] = {0};
    struct map_setup *map = ADD(keys->pool, keys->scenario->setup.maps);
    map->name = node->key;
    map->where = pool_printf(keys->pool, "%s:%zu", keys->file, node->line);
    return keys_sort(keys, node, names, KEY_COUNT, found) &&
           read_size(keys, found[MAX_ENTRIES], UINT32_MAX, &map->max_entries) &&
           read_size(keys, found[KEY_SIZE], ITEM_SIZE_LIMIT, &map->key_size) &&
           read_size(keys, found[VALUE_SIZE], ITEM_SIZE_LIMIT, &map->value_size) &&
           keys_each(keys, found[ENTRIES], read_entry);
}

bool keys_read_maps(const struct keys *keys, const struct node *node)
{
    if (node->kind != NODE_MAP)
        return REJECT_AT(keys, node,
                         "expected the names of maps, as in \"start: {max_entries: 1024}\"");
    EACH(map, node->children)
        if (!read_map(keys, map))
            return false;
    return true;
}
