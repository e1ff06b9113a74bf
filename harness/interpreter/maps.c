#include "interpreter/memory.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

/* In the kernel, before each entry of a hash, and for each of its buckets. */
#define HASH_ENTRY_BYTES 48
#define BUCKET_BYTES 16
#define STORAGE_ENTRY_BYTES 128
#define LONGEST_KEY FRAME_BYTES

static const struct map_type {
    enum bpf_map_type type;
    enum map_kind kind;
    bool is_per_cpu;
    bool evicts;
} types[] = {
    {BPF_MAP_TYPE_ARRAY, MAP_ARRAY, false, false},
    {BPF_MAP_TYPE_PERCPU_ARRAY, MAP_ARRAY, true, false},
    {BPF_MAP_TYPE_HASH, MAP_HASH, false, false},
    {BPF_MAP_TYPE_PERCPU_HASH, MAP_HASH, true, false},
    {BPF_MAP_TYPE_LRU_HASH, MAP_HASH, false, true},
    {BPF_MAP_TYPE_LRU_PERCPU_HASH, MAP_HASH, true, true},
    {BPF_MAP_TYPE_TASK_STORAGE, MAP_STORAGE, false, false},
    {BPF_MAP_TYPE_QUEUE, MAP_QUEUE, false, false},
    {BPF_MAP_TYPE_STACK, MAP_QUEUE, false, false},
    {BPF_MAP_TYPE_PROG_ARRAY, MAP_PROGRAMS, false, false},
    {BPF_MAP_TYPE_PERF_EVENT_ARRAY, MAP_EVENTS, false, false},
    {BPF_MAP_TYPE_RINGBUF, MAP_RING, false, false},
};

static bool has_values(const struct machine_map *map)
{
    return map->kind >= MAP_ARRAY && map->kind <= MAP_QUEUE;
}

static uint64_t bytes_held(const struct machine *machine)
{
    uint64_t bytes = 0;
    EACH(map, machine->maps)
        bytes += (*map)->values.count + (*map)->keys.keys.count;
    return bytes;
}

/* False past the limit. */
static bool make_room(struct machine *machine, struct machine_map *map, uint64_t entries)
{
    struct region *region = &machine->regions[map->region];
    uint64_t slots = entries * map->copies;
    if (slots <= region->slots)
        return true;
    if (slots >= 1U << SLOT_BITS ||
        bytes_held(machine) + (slots - region->slots) * region->stride > machine->most_bytes)
        return false;

    EXTEND(machine->pool, map->values, (slots - region->slots) * region->stride);
    if (map->line_stride)
        lines_reserve(&map->lines, howmany(slots * map->line_stride, LINE_BYTES), machine->cpus);
    region->base = map->values.items;
    region->slots = (uint32_t)slots;
    return true;
}

static bool check_definition(const struct machine_map *map, struct error *err)
{
    const struct map_definition *own = &map->definition;
    bool is_indexed = map->kind == MAP_ARRAY || map->kind == MAP_PROGRAMS;
    if (is_indexed && own->key_size != sizeof(uint32_t))
        return REJECT(err, "map %s is an array, so its key must have 4 bytes", own->name);
    if (map->kind == MAP_HASH && (!own->key_size || own->key_size > LONGEST_KEY))
        return REJECT(err, "map %s must have a key of 1 to %d bytes", own->name, LONGEST_KEY);
    if (has_values(map) && (!own->value_size || own->value_size >= 1U << (OFFSET_BITS - 1)))
        return REJECT(err, "map %s must have values of 1 byte to under 8 MiB", own->name);
    return true;
}

/* An array's values adjoin. Those of a hash are allocated apart, and so share no line. */
static uint32_t line_stride_of(const struct machine_map *map)
{
    if (map->is_per_cpu || map->definition.is_read_only || !has_values(map) ||
        map->kind == MAP_QUEUE)
        return 0;
    return roundup(map->definition.value_size, map->kind == MAP_ARRAY ? 8 : LINE_BYTES);
}

struct machine_map *machine_add_map(struct machine *machine, struct map_definition definition,
                                    struct error *err)
{
    struct machine_map *map = NEW(machine->pool, struct machine_map);
    if (machine->maps.count == MACHINE_MAPS_LIMIT) {
        REJECT(err, "it has more than the limit of %d maps", MACHINE_MAPS_LIMIT);
        return NULL;
    }

    *map = (struct machine_map){.definition = definition,
                                .region = REGION_MAPS + (uint32_t)machine->maps.count,
                                .keys = {.pool = machine->pool, .key_size = definition.key_size},
                                .lines = {.pool = machine->pool},
                                .moves =
                                    NEW_ARRAY(machine->pool, uint64_t, definition.parts.count + 1)};
    for (const struct map_type *known = types; known < types + COUNT_OF(types); known++) {
        if (known->type == definition.type) {
            map->kind = known->kind;
            map->is_per_cpu = known->is_per_cpu;
            map->evicts = known->evicts;
        }
    }
    if (!check_definition(map, err))
        return NULL;

    /* A task is known by its slot, and a queue's entry by its number. */
    if (map->kind == MAP_STORAGE || map->kind == MAP_QUEUE)
        map->keys.key_size = sizeof(uint64_t);
    map->copies = map->is_per_cpu ? machine->cpus : 1;
    map->line_stride = machine->tracks_lines ? line_stride_of(map) : 0;
    lines_reserve(&map->lines, 1, machine->cpus);
    machine->regions[map->region] =
        (struct region){.stride = roundup(definition.value_size, 8),
                        .readable = definition.value_size,
                        .writable = definition.is_read_only ? 0 : definition.value_size,
                        .map = map};
    PUSH(machine->pool, machine->maps, map);

    if (map->kind == MAP_ARRAY && !make_room(machine, map, definition.max_entries)) {
        REJECT(err, "with map %s, its arrays are past the limit of %d MiB", definition.name,
               (int)(machine->most_bytes >> 20));
        return NULL;
    }
    return map;
}

char *map_value(const struct machine *machine, const struct machine_map *map, uint32_t entry,
                size_t *stride)
{
    *stride = machine->regions[map->region].stride;
    return map->values.items + (size_t)entry * map->copies * *stride;
}

void map_refuse(struct machine *machine, const struct machine_map *map)
{
    if (!map)
        machine_fault(machine, FAULT_INVALID, "it gives a helper something else for a map");
    else if (map->kind == MAP_LACKING)
        machine_fault(machine, FAULT_UNSUPPLIED, "%s, a map of type %s", map->definition.name,
                      map->definition.type_name);
    else
        machine_fault(machine, FAULT_INVALID, "it gives %s to a helper that takes no %s",
                      map->definition.name, map->definition.type_name);
}

static inline uint32_t entry_of(const struct machine_map *map, const char *key)
{
    uint32_t index = 0;
    if (map->kind != MAP_ARRAY)
        return key_table_find(&map->keys, key);

    memcpy(&index, key, sizeof index);
    return index < map->definition.max_entries ? index : INDEX_NONE;
}

static inline uint64_t pointer_to(struct machine *machine, const struct machine_map *map,
                                  uint32_t entry, uint32_t cpu)
{
    if (!map->is_per_cpu)
        return POINTER(map->region, entry, 0);
    if (cpu == NO_CPU)
        return machine_fault(machine, FAULT_UNSUPPLIED, "the CPU of this event, for %s",
                             map->definition.name);
    return POINTER(map->region, entry * map->copies + cpu, 0);
}

uint64_t map_lookup(struct machine *machine, struct machine_map *map, const char *key, uint32_t cpu)
{
    uint32_t entry = entry_of(map, key);
    if (entry == INDEX_NONE)
        return 0;
    if (map->evicts)
        key_table_use(&map->keys, entry);
    return pointer_to(machine, map, entry, cpu);
}

/* The kernel takes a new entry from a list of the CPU's own, so its lines do not move. */
static void clear_entry(struct machine *machine, struct machine_map *map, uint32_t entry)
{
    size_t stride = 0;
    char *value = map_value(machine, map, entry, &stride);
    memset(value, 0, map->copies * stride);

    size_t lines = machine->cpu == NO_CPU ? 0 : map->line_stride / LINE_BYTES;
    for (size_t line = 0; line < lines; line++)
        lines_claim(&map->lines, &map->lines.all.items[entry * lines + line], machine->cpu);
}

/* Returns its number, or a negative error. Making room may move the values. */
static __attribute__((noinline)) int64_t add_entry(struct machine *machine, struct machine_map *map,
                                                   const char *key)
{
    bool is_full = map->kind != MAP_STORAGE && map->keys.count >= map->definition.max_entries;
    if (is_full && !(map->evicts && map->keys.count))
        return -E2BIG;
    if (is_full) {
        key_table_remove(&map->keys, map->keys.oldest);
        map->evictions++;
    }

    uint32_t entry = key_table_add(&map->keys, key);
    if (!make_room(machine, map, map->keys.slots.count)) {
        key_table_remove(&map->keys, entry);
        machine_fault(machine, FAULT_INVALID, "its maps grow past the limit of %d MiB",
                      (int)(machine->most_bytes >> 20));
        return -ENOMEM;
    }

    clear_entry(machine, map, entry);
    map->most_entries = MAX(map->most_entries, map->keys.count);
    return entry;
}

static inline int64_t entry_to_update(struct machine *machine, struct machine_map *map,
                                      const char *key, uint64_t flags)
{
    uint32_t entry = entry_of(map, key);
    flags &= ~(uint64_t)BPF_F_LOCK;
    if (flags > BPF_EXIST)
        return -EINVAL;
    if (entry == INDEX_NONE && map->kind == MAP_ARRAY)
        return -E2BIG;
    if (entry == INDEX_NONE)
        return flags == BPF_EXIST ? -ENOENT : add_entry(machine, map, key);

    if (flags == BPF_NOEXIST)
        return -EEXIST;
    if (map->evicts)
        key_table_use(&map->keys, entry);
    return entry;
}

int map_update(struct machine *machine, struct machine_map *map, const char *key, const char *value,
               uint64_t flags)
{
    /* The new value may be another of this map's, and so move with them. */
    uint32_t size = map->definition.value_size;
    uintptr_t within = (uintptr_t)value - (uintptr_t)map->values.items;
    if (value && within < map->values.count) {
        map->spare.count = 0;
        value = memcpy(EXTEND(machine->pool, map->spare, size), value, size);
    }

    int64_t entry = entry_to_update(machine, map, key, flags);
    if (entry < 0)
        return (int)entry;

    uint64_t pointer = pointer_to(machine, map, (uint32_t)entry, machine->cpu);
    char *place = pointer ? memory_write(machine, pointer, size) : NULL;
    if (place && value && size == sizeof(uint64_t))
        memcpy(place, value, sizeof(uint64_t)); /* the usual size, which then needs no call */
    else if (place && value)
        memcpy(place, value, size);
    return 0;
}

int map_delete(struct machine_map *map, const char *key)
{
    if (map->kind == MAP_ARRAY)
        return -EINVAL;

    uint32_t entry = key_table_find(&map->keys, key);
    if (entry == INDEX_NONE)
        return -ENOENT;
    key_table_remove(&map->keys, entry);
    map->writes++;
    return 0;
}

int map_store(struct machine *machine, struct machine_map *map, const char *key, const char *value)
{
    if (map->kind != MAP_ARRAY && map->kind != MAP_HASH)
        return -EOPNOTSUPP;
    int64_t entry = entry_to_update(machine, map, key, BPF_ANY);
    if (entry < 0)
        return (int)entry;

    size_t stride = 0;
    char *first = map_value(machine, map, (uint32_t)entry, &stride);
    for (size_t copy = 0; copy < map->copies; copy++)
        memcpy(first + copy * stride, value, map->definition.value_size);
    return 0;
}

int map_store_program(struct machine *machine, struct machine_map *map, uint32_t key,
                      const struct machine_program *program)
{
    if (map->kind != MAP_PROGRAMS)
        return -EINVAL;
    if (key >= map->definition.max_entries)
        return -E2BIG;
    index_put(machine->pool, &map->programs, key, 0, program->number);
    return 0;
}

struct machine_program *map_program_at(struct machine *machine, const struct machine_map *map,
                                       uint32_t key)
{
    if (!map_suits(machine, map, map->kind == MAP_PROGRAMS))
        return NULL;
    uint32_t number = index_get(&map->programs, key, 0);
    return number == INDEX_NONE ? NULL : machine->programs.items[number];
}

void map_count_move(struct machine_map *map, uint32_t offset)
{
    map_part_list parts = map->definition.parts;
    size_t part = 0;
    while (part < parts.count && offset - parts.items[part].offset >= parts.items[part].size)
        part++;
    map->moves[part]++;
}

void map_touch_head(struct machine *machine, struct machine_map *map)
{
    map->writes++;
    if (machine->cpu != NO_CPU && lines_touch(&map->lines, 0, machine->cpu, true))
        map_count_move(map, 0);
}

double map_kernel_bytes(const struct machine_map *map)
{
    const struct map_definition *own = &map->definition;
    double value_bytes = (double)roundup(own->value_size, 8) * map->copies;
    double entries = own->max_entries;
    double pointer_bytes = map->is_per_cpu ? sizeof(uint64_t) : 0;
    switch (map->kind) {
    case MAP_HASH: {
        double entry_bytes =
            HASH_ENTRY_BYTES + (double)roundup(own->key_size, 8) + pointer_bytes + value_bytes;
        return BUCKET_BYTES * exp2(ceil(log2(entries))) +
               entry_bytes * (own->grows ? map->most_entries : entries);
    }
    case MAP_STORAGE:
        return (STORAGE_ENTRY_BYTES + value_bytes) * map->most_entries;
    case MAP_RING:
        return entries;
    default:
        return (pointer_bytes + value_bytes) * entries;
    }
}
