/* A machine's maps. Each is a region, with a slot for each value. */
#pragma once

#include "interpreter/keys.h"
#include "interpreter/lines.h"
#include "interpreter/machine.h"

#define NO_COUNTER (-1)

/* A part of a map's values that is blamed for the lines that it moves: a global variable. */
struct map_part {
    const char *name;
    uint32_t offset;
    uint32_t size;
};

typedef LIST(struct map_part) map_part_list;

struct map_definition {
    const char *name;
    enum bpf_map_type type;
    const char *type_name;
    uint32_t key_size;
    uint32_t value_size;
    uint32_t max_entries;
    bool is_read_only;   /* to programs */
    bool grows;          /* the kernel would give it memory only as it needs that */
    map_part_list parts; /* may be empty */
    int counter;         /* that a perf event array holds, or NO_COUNTER */
};

enum map_kind {
    MAP_LACKING,
    MAP_ARRAY,
    MAP_HASH,
    MAP_STORAGE,
    MAP_QUEUE,
    MAP_PROGRAMS,
    MAP_EVENTS,
    MAP_RING
};

struct machine_map {
    struct map_definition definition;
    enum map_kind kind;
    uint32_t region;
    uint32_t copies; /* of each value: one for each CPU in a per-CPU map */
    bool is_per_cpu;
    bool evicts;
    struct key_table keys; /* of a hash, a task's storage or a queue */
    LIST(char) values;
    LIST(char) spare;      /* room for one more */
    struct index programs; /* of a table of tail calls, by key */
    uint64_t pushed;       /* onto a queue, ever */

    uint32_t line_stride;
    struct lines lines;
    uint64_t *moves; /* of lines: for each part, and then for the rest */
    uint64_t writes;
    uint64_t evictions;
    uint32_t most_entries;
};

/* Refuses one that the kernel would, or that is past the limits. One of a type that the machine
 * lacks faults only when it is used. */
struct machine_map *machine_add_map(struct machine *machine, struct map_definition definition,
                                    struct error *err);
/* For a loader: sets the value on every CPU. Returns 0, or a negative error as the kernel would. */
int map_store(struct machine *machine, struct machine_map *map, const char *key, const char *value);
int map_store_program(struct machine *machine, struct machine_map *map, uint32_t key,
                      const struct machine_program *program);
/* The first of an entry's `copies` values, which lie `stride` apart. */
char *map_value(const struct machine *machine, const struct machine_map *map, uint32_t entry,
                size_t *stride);
/* About what it would occupy in the kernel. */
double map_kernel_bytes(const struct machine_map *map);

/* The rest is for helpers. This faults, for a map that does not suit one, or with NULL for no map.
 */
void map_refuse(struct machine *machine, const struct machine_map *map);
/* A pointer to the value on that CPU, or 0. */
uint64_t map_lookup(struct machine *machine, struct machine_map *map, const char *key,
                    uint32_t cpu);
/* Each returns 0, or a negative error. A `value` of NULL is zeroes. */
int map_update(struct machine *machine, struct machine_map *map, const char *key, const char *value,
               uint64_t flags);
int map_delete(struct machine_map *map, const char *key);
struct machine_program *map_program_at(struct machine *machine, const struct machine_map *map,
                                       uint32_t key);
void map_count_move(struct machine_map *map, uint32_t offset);
/* For the head of a buffer or queue, which every CPU that uses it writes. */
void map_touch_head(struct machine *machine, struct machine_map *map);

/* NULL after a fault. */
static inline struct machine_map *map_of(struct machine *machine, uint64_t handle)
{
    if (REGION_OF(handle) == REGION_HANDLES && SLOT_OF(handle) < machine->maps.count)
        return machine->maps.items[SLOT_OF(handle)];
    map_refuse(machine, NULL);
    return NULL;
}

/* Faults, unless `holds`. Returns `holds`. */
static inline bool map_suits(struct machine *machine, const struct machine_map *map, bool holds)
{
    if (!holds)
        map_refuse(machine, map);
    return holds;
}

static inline void map_touch(struct machine *machine, struct machine_map *map, uint32_t slot,
                             uint32_t offset, uint32_t size, bool writes)
{
    map->writes += writes;
    if (!map->line_stride || machine->cpu == NO_CPU || !size)
        return;

    size_t first = (size_t)slot * map->line_stride + offset;
    for (size_t line = first / LINE_BYTES; line <= (first + size - 1) / LINE_BYTES; line++)
        if (lines_touch(&map->lines, line, machine->cpu, writes))
            map_count_move(map, offset);
}
