#include "subject/object/object_maps.h"

#include "base/text.h"
#include "host/constants.h"
#include "host/loader.h"
#include "result/result.h"
#include "subject/object/layout.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/param.h>

#define DEFAULT_ENTRIES 10240
#define DEFAULT_STACKS 1024
#define DEFAULT_STACK_DEPTH 127
#define DEFAULT_RING_BYTES (1 << 20)

static bool indexed_by_cpu(const struct bpf_map *map, const struct variant_spec *spec)
{
    for (size_t i = 0; i < COUNTER_MAX; i++)
        if (text_equal(bpf_map__name(map), spec->layout.cpu_arrays[i]) ||
            (spec->is_kepler && text_equal(bpf_map__name(map), kepler_layout.cpu_arrays[i])))
            return true;
    return bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

/* 0 for a type that has no size. */
static __u32 default_entries(enum bpf_map_type type)
{
    switch (type) {
    case BPF_MAP_TYPE_RINGBUF:
    case BPF_MAP_TYPE_USER_RINGBUF:
        return DEFAULT_RING_BYTES;
    case BPF_MAP_TYPE_STACK_TRACE:
        return DEFAULT_STACKS;
    case BPF_MAP_TYPE_CGROUP_STORAGE:
    case BPF_MAP_TYPE_PERCPU_CGROUP_STORAGE:
    case BPF_MAP_TYPE_SK_STORAGE:
    case BPF_MAP_TYPE_INODE_STORAGE:
    case BPF_MAP_TYPE_TASK_STORAGE:
        return 0;
    default:
        return type <= BPF_MAP_TYPE_BLOOM_FILTER ? DEFAULT_ENTRIES : 0;
    }
}

static void give_defaults(struct pool *pool, struct bpf_map *map, text_list *notes)
{
    enum bpf_map_type type = bpf_map__type(map);
    if (!bpf_map__max_entries(map) && default_entries(type)) {
        bpf_map__set_max_entries(map, default_entries(type));
        result_note(pool, notes, "Map %s has no size, so max_entries is %u; \"maps\" can set it.",
                    bpf_map__name(map), default_entries(type));
    }
    if (type == BPF_MAP_TYPE_STACK_TRACE && !bpf_map__value_size(map)) {
        bpf_map__set_value_size(map, DEFAULT_STACK_DEPTH * sizeof(__u64));
        result_note(pool, notes, "Map %s has no value_size, so a stack holds %d frames.",
                    bpf_map__name(map), DEFAULT_STACK_DEPTH);
    }
    if (bpf_map__inner_map(map))
        give_defaults(pool, bpf_map__inner_map(map), notes);
}

/* Go's loader lets a buffer name the type of its records, where the kernel wants no value. */
static void drop_record_type(struct bpf_map *map)
{
    enum bpf_map_type type = bpf_map__type(map);
    uint32_t size = type == BPF_MAP_TYPE_PERF_EVENT_ARRAY ? sizeof(int) : 0;
    if (type != BPF_MAP_TYPE_PERF_EVENT_ARRAY && type != BPF_MAP_TYPE_RINGBUF &&
        type != BPF_MAP_TYPE_USER_RINGBUF)
        return;
    bpf_map__set_key_size(map, size);
    bpf_map__set_value_size(map, size);
}

static bool apply_sizes(struct bpf_map *map, const struct map_setup *setup, struct error *err)
{
    if ((setup->max_entries && bpf_map__set_max_entries(map, (__u32)setup->max_entries) != 0) ||
        (setup->key_size && bpf_map__set_key_size(map, (__u32)setup->key_size) != 0) ||
        (setup->value_size && bpf_map__set_value_size(map, (__u32)setup->value_size) != 0))
        return REJECT(err, "%s: map \"%s\" cannot have that size", setup->where, setup->name);
    return true;
}

bool object_maps_size(struct pool *pool, struct bpf_object *object, const struct variant_spec *spec,
                      uint32_t cpus, text_list *notes, struct error *err)
{
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object) {
        /* A pinned map would outlive the run, or be the very one that a deployed copy uses. */
        bpf_map__set_pin_path(map, NULL);
        if (bpf_map__type(map) == BPF_MAP_TYPE_STRUCT_OPS)
            bpf_map__set_autocreate(map, false);
        drop_record_type(map);
        EACH(setup, spec->setup.maps)
            if (text_equal(setup->name, bpf_map__name(map)) && !apply_sizes(map, setup, err))
                return false;
        if (indexed_by_cpu(map, spec))
            bpf_map__set_max_entries(map, MAX(bpf_map__max_entries(map), cpus));
        give_defaults(pool, map, notes);
    }
    return true;
}

static bool encode(struct bpf_object *object, __u32 type_id, struct bytes into,
                   constant_list numbers, struct error *err)
{
    EACH(number, numbers)
        if (!constant_encode(bpf_object__btf(object), type_id, into, number->variable,
                             number->value, err))
            return false;
    return true;
}

bool object_maps_encode(struct pool *pool, struct bpf_object *object, const char *map,
                        const struct map_entry *entry, struct encoded_entry *encoded,
                        struct error *err)
{
    const struct bpf_map *found = bpf_object__find_map_by_name(object, map);
    size_t key_size = bpf_map__key_size(found);
    size_t value_size = bpf_map__value_size(found);
    *encoded = (struct encoded_entry){{pool_alloc(pool, key_size + sizeof(int), 1), key_size},
                                      {pool_alloc(pool, value_size + sizeof(int), 1), value_size}};
    if ((bpf_map__type(found) == BPF_MAP_TYPE_PROG_ARRAY) != (entry->program != NULL))
        return REJECT(err, "a table of tail calls takes \"program\", and any other map \"value\"");
    if (!encode(object, bpf_map__btf_key_type_id(found), encoded->key, entry->key, err))
        return CONTEXT(err, "key");
    return encode(object, bpf_map__btf_value_type_id(found), encoded->value, entry->value, err) ||
           CONTEXT(err, "value");
}

/* With `store` false it only checks. A per-CPU map gets the value on every CPU. */
static bool put_entry(struct bpf_object *object, const char *name, const struct map_entry *entry,
                      bool store, struct error *err)
{
    SCOPED_POOL(pool);
    struct encoded_entry encoded;
    if (!object_maps_encode(pool, object, name, entry, &encoded, err))
        return false;

    const struct bpf_program *program =
        entry->program ? bpf_object__find_program_by_name(object, entry->program) : NULL;
    /* The program may be in the other side of a gate only. */
    if (!store || (entry->program && !program))
        return true;
    if (program)
        memcpy(encoded.value.data, &(int){bpf_program__fd(program)}, sizeof(int));

    const struct bpf_map *map = bpf_object__find_map_by_name(object, name);
    bool per_cpu = layout_map_is_per_cpu(map) || bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY;
    size_t copies = per_cpu ? (size_t)cpus_limit() : 1;
    size_t stride = roundup(encoded.value.size, 8);
    char *values = pool_alloc(pool, copies, stride);
    for (size_t copy = 0; copy < copies; copy++)
        memcpy(values + copy * stride, encoded.value.data, encoded.value.size);
    return bpf_map_update_elem(bpf_map__fd(map), encoded.key.data, values, BPF_ANY) == 0 ||
           REJECT(err, "the kernel refuses an entry (%m); is its key within the map's size?");
}

static bool put_entries(struct bpf_object *object, const struct variant_spec *spec, bool store,
                        struct error *err)
{
    EACH(setup, spec->setup.maps) {
        const struct bpf_map *map = bpf_object__find_map_by_name(object, setup->name);
        EACH(entry, setup->entries)
            if (map && !put_entry(object, setup->name, entry, store, err))
                return CONTEXT(err, "%s: map \"%s\"", setup->where, setup->name);
    }
    return true;
}

bool object_maps_check_entries(struct pool *pool, struct bpf_object *object,
                               struct variant_spec *spec, struct error *err)
{
    EACH(setup, spec->setup.maps) {
        EACH(entry, setup->entries) {
            struct program_spec *program = spec_program(spec, entry->program);
            if (program && text_list_has(spec->map_names, setup->name))
                text_list_add_new(pool, &program->tables, setup->name);
        }
    }
    return put_entries(object, spec, false, err);
}

static bool may_hold_counter(const struct variant_spec *spec, const struct bpf_map *map)
{
    return bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY &&
           !text_list_has(spec->perf_buffers, bpf_map__name(map));
}

size_t object_maps_counter_of(struct bpf_object *object, const struct variant_spec *spec,
                              const struct bpf_map *map, size_t count)
{
    const char *const *arrays = spec->layout.event_arrays;
    for (size_t counter = 0; counter < count; counter++)
        if (text_equal(arrays[counter], bpf_map__name(map)))
            return counter;
    if (arrays[0] || !count || !may_hold_counter(spec, map))
        return SIZE_MAX;

    /* Nothing says which array is which. Reads from empty ones would fail, and cost too little. */
    size_t earlier = 0;
    for (const struct bpf_map *other = map; (other = bpf_object__prev_map(object, other));)
        earlier += may_hold_counter(spec, other);
    return earlier % count;
}

static bool fill_counters(struct bpf_object *object, const struct variant_spec *spec,
                          const struct counters *counters, struct error *err)
{
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object) {
        size_t counter = object_maps_counter_of(object, spec, map, counters->open.count);
        if (counter != SIZE_MAX &&
            !loader_fill_events(object, bpf_map__name(map), &counters->open.items[counter], err))
            return false;
    }
    return true;
}

bool object_maps_fill(struct bpf_object *object, const struct variant_spec *spec,
                      const struct counters *counters, struct error *err)
{
    return put_entries(object, spec, true, err) && fill_counters(object, spec, counters, err);
}

static bool check_name(const struct map_setup *setup, const char *what, const char *name,
                       text_list known, struct error *err)
{
    SCOPED_POOL(pool);
    return text_list_has(known, name) ||
           REJECT(err, "%s: maps: no object measured has a %s \"%s\" (they have %s)", setup->where,
                  what, name, known.count ? text_join(pool, known, ", ") : "none");
}

bool object_maps_check_names(const struct variant_setup *setup, spec_list variants,
                             struct error *err)
{
    SCOPED_POOL(pool);
    text_list maps = {0};
    text_list programs = {0};
    EACH(spec, variants) {
        EACH(name, spec->map_names)
            text_list_add_new(pool, &maps, *name);
        EACH(program, spec->programs)
            text_list_add_new(pool, &programs, program->name);
    }
    EACH(map, setup->maps) {
        if (!check_name(map, "map", map->name, maps, err))
            return false;
        EACH(entry, map->entries)
            if (entry->program && !check_name(map, "program", entry->program, programs, err))
                return false;
    }
    return true;
}
