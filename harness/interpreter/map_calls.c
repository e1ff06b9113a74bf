/* The helpers that take a map. */
#include "interpreter/calls.h"

#include "interpreter/kernel.h"

#include <errno.h>

/* NULL after a fault, as for the next two. */
static struct machine_map *map_of_kind(struct machine *machine, uint64_t handle, enum map_kind kind)
{
    struct machine_map *map = map_of(machine, handle);
    return map && map_suits(machine, map, map->kind == kind) ? map : NULL;
}

static inline struct machine_map *keyed_map(struct machine *machine, uint64_t handle)
{
    struct machine_map *map = map_of(machine, handle);
    return map && map_suits(machine, map, map->kind == MAP_ARRAY || map->kind == MAP_HASH) ? map
                                                                                           : NULL;
}

static inline const char *key_for(struct machine *machine, const struct machine_map *map,
                                  uint64_t pointer)
{
    return map ? memory_read(machine, pointer, map->definition.key_size) : NULL;
}

static inline const char *value_for(struct machine *machine, const struct machine_map *map,
                                    uint64_t pointer)
{
    return memory_read(machine, pointer, size_given(machine, map->definition.value_size));
}

uint64_t call_lookup(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = keyed_map(machine, arguments[0]);
    const char *key = key_for(machine, map, arguments[1]);
    return key ? map_lookup(machine, map, key, machine->cpu) : 0;
}

uint64_t call_lookup_on_cpu(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = keyed_map(machine, arguments[0]);
    const char *key = key_for(machine, map, arguments[1]);
    uint32_t cpu = (uint32_t)arguments[2];
    if (!key || !map_suits(machine, map, map->is_per_cpu) || cpu >= machine->cpus)
        return 0;
    return map_lookup(machine, map, key, cpu);
}

uint64_t call_update(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = keyed_map(machine, arguments[0]);
    const char *key = key_for(machine, map, arguments[1]);
    const char *value = key ? value_for(machine, map, arguments[2]) : NULL;
    return value ? status(map_update(machine, map, key, value, arguments[3])) : 0;
}

uint64_t call_delete(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = keyed_map(machine, arguments[0]);
    const char *key = key_for(machine, map, arguments[1]);
    return key ? status(map_delete(map, key)) : 0;
}

uint64_t call_push(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = map_of_kind(machine, arguments[0], MAP_QUEUE);
    const char *value = map ? value_for(machine, map, arguments[1]) : NULL;
    if (!value)
        return 0;
    if (arguments[2] != BPF_ANY && arguments[2] != BPF_EXIST)
        return status(-EINVAL);

    map_touch_head(machine, map);
    if (arguments[2] == BPF_EXIST && map->keys.count &&
        map->keys.count == map->definition.max_entries)
        key_table_remove(&map->keys, map->keys.oldest);
    map->pushed++;
    return status(map_update(machine, map, (const char *)&map->pushed, value, BPF_ANY));
}

static uint64_t take(struct machine *machine, const uint64_t *arguments, bool removes)
{
    struct machine_map *map = map_of_kind(machine, arguments[0], MAP_QUEUE);
    uint32_t size = map ? size_given(machine, map->definition.value_size) : 0;
    char *to = map ? memory_write(machine, arguments[1], size) : NULL;
    if (!to)
        return 0;

    map_touch_head(machine, map);
    if (!map->keys.count) {
        memset(to, 0, size);
        return status(-ENOENT);
    }

    size_t stride = 0;
    uint32_t entry =
        map->definition.type == BPF_MAP_TYPE_STACK ? map->keys.newest : map->keys.oldest;
    memmove(to, map_value(machine, map, entry, &stride), size);
    if (removes)
        key_table_remove(&map->keys, entry);
    return 0;
}

uint64_t call_pop(struct machine *machine, const uint64_t *arguments)
{
    return take(machine, arguments, true);
}

uint64_t call_peek(struct machine *machine, const uint64_t *arguments)
{
    return take(machine, arguments, false);
}

/* The callback may change the map, so its keys are listed first. */
static const char *keys_of(struct pool *pool, const struct machine_map *map, uint32_t *count)
{
    size_t size = map->definition.key_size;
    *count = map->kind == MAP_ARRAY ? map->definition.max_entries : map->keys.count;
    char *keys = pool_alloc(pool, *count + 1, size);
    uint32_t slot = INDEX_NONE;
    for (uint32_t i = 0; i < *count; i++) {
        if (map->kind == MAP_HASH)
            slot = key_table_next(&map->keys, slot);
        memcpy(keys + i * size,
               map->kind == MAP_HASH ? key_table_key(&map->keys, slot) : (char *)&i, size);
    }
    return keys;
}

uint64_t call_for_each(struct machine *machine, const uint64_t *arguments)
{
    SCOPED_POOL(pool);
    struct machine_map *map = keyed_map(machine, arguments[0]);
    uint32_t count = 0;
    uint64_t visited = 0;
    if (!map || arguments[3])
        return status(-EINVAL);
    if (!burn_fuel(machine, map->kind == MAP_ARRAY ? map->definition.max_entries : map->keys.count))
        return 0;

    struct region outer = machine->regions[REGION_KEYS];
    const char *keys = keys_of(pool, map, &count);
    uint32_t size = map->definition.key_size;
    machine->regions[REGION_KEYS] =
        (struct region){.base = (char *)keys, .slots = count, .stride = size, .readable = size};
    for (uint32_t i = 0; i < count && !machine->fault.kind; i++) {
        uint64_t value = map_lookup(machine, map, keys + (size_t)i * size, machine->cpu);
        visited += value != 0;
        if (value &&
            call_back(machine, arguments[1],
                      (uint64_t[5]){arguments[0], POINTER(REGION_KEYS, i, 0), value, arguments[2]}))
            break;
    }
    machine->regions[REGION_KEYS] = outer;
    return visited;
}

uint64_t call_storage_get(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = map_of_kind(machine, arguments[0], MAP_STORAGE);
    uint64_t task = 0;
    if (!map || !arguments[1] || !kernel_task_key(machine, arguments[1], &task))
        return 0;

    uint64_t found = map_lookup(machine, map, (const char *)&task, machine->cpu);
    if (found || !(arguments[3] & BPF_LOCAL_STORAGE_GET_F_CREATE))
        return found;
    const char *value = arguments[2] ? value_for(machine, map, arguments[2]) : NULL;
    map_update(machine, map, (const char *)&task, value, BPF_ANY);
    return map_lookup(machine, map, (const char *)&task, machine->cpu);
}

uint64_t call_storage_delete(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = map_of_kind(machine, arguments[0], MAP_STORAGE);
    uint64_t task = 0;
    if (!map || !arguments[1] || !kernel_task_key(machine, arguments[1], &task))
        return status(-EINVAL);
    return status(map_delete(map, (const char *)&task));
}

/* A buffer's reader is taken to keep up, so records are dropped and it is never full. */
uint64_t call_ring_output(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = map_of_kind(machine, arguments[0], MAP_RING);
    uint32_t size = size_given(machine, arguments[2]);
    if (!map || !memory_read(machine, arguments[1], size))
        return 0;

    map_touch_head(machine, map);
    return size < map->definition.max_entries ? 0 : status(-EAGAIN);
}

uint64_t call_ring_reserve(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = map_of_kind(machine, arguments[0], MAP_RING);
    uint32_t size = size_given(machine, arguments[1]);
    if (!map || size >= map->definition.max_entries || size >= 1U << (OFFSET_BITS - 1))
        return 0;

    map_touch_head(machine, map);
    for (uint32_t id = REGION_RECORDS; id < REGION_MAPS; id++) {
        struct region *record = &machine->regions[id];
        if (record->slots)
            continue;
        if (size >= record->stride) {
            pool_release(record->base);
            record->stride = size + 1;
            record->base = pool_alloc(machine->pool, 1, record->stride);
        }
        record->slots = 1;
        record->readable = record->writable = size;
        return POINTER(id, 0, 0);
    }
    return machine_fault(machine, FAULT_INVALID,
                         "it holds over %d records that it has not submitted", MOST_RECORDS);
}

uint64_t call_ring_submit(struct machine *machine, const uint64_t *arguments)
{
    uint32_t id = REGION_OF(arguments[0]);
    if (id < REGION_RECORDS || id >= REGION_MAPS || !machine->regions[id].slots)
        return machine_fault(machine, FAULT_INVALID, "it submits what is no record");
    machine->regions[id].slots = 0;
    return 0;
}

/* Each CPU has a buffer of its own. */
uint64_t call_perf_output(struct machine *machine, const uint64_t *arguments)
{
    struct machine_map *map = map_of_kind(machine, arguments[1], MAP_EVENTS);
    if (map && memory_read(machine, arguments[3], size_given(machine, arguments[4])))
        map->writes++;
    return 0;
}
