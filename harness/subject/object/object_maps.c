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

static bool apply_sizes(struct bpf_map *map, const struct map_setup *setup, struct error *err)
{
    if ((setup->max_entries && bpf_map__set_max_entries(map, (__u32)setup->max_entries) != 0) ||
        (setup->key_size && bpf_map__set_key_size(map, (__u32)setup->key_size) != 0) ||
        (setup->value_size && bpf_map__set_value_size(map, (__u32)setup->value_size) != 0))
        return REJECT(err, "%s: map \"%s\" cannot have that size", setup->where, setup->name);
    return true;
}

bool object_maps_size(struct pool *pool, struct bpf_object *object, const struct variant_spec *spec,
                      text_list *notes, struct error *err)
{
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object) {
        /* A pinned map would outlive the run, or be the very one that a deployed copy uses. */
        bpf_map__set_pin_path(map, NULL);
        if (bpf_map__type(map) == BPF_MAP_TYPE_STRUCT_OPS)
            bpf_map__set_autocreate(map, false);
        EACH(setup, spec->setup.maps)
            if (text_equal(setup->name, bpf_map__name(map)) && !apply_sizes(map, setup, err))
                return false;
        if (indexed_by_cpu(map, spec))
            bpf_map__set_max_entries(map, MAX(bpf_map__max_entries(map), (__u32)cpus_limit()));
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

/* With `store` false it only checks. A per-CPU map gets the value on every CPU. */
static bool put_entry(struct bpf_object *object, const struct bpf_map *map,
                      const struct map_entry *entry, bool store, struct error *err)
{
    SCOPED_POOL(pool);
    bool per_cpu = layout_map_is_per_cpu(map) || bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY;
    size_t copies = per_cpu ? (size_t)cpus_limit() : 1;
    size_t stride = roundup(MAX(bpf_map__value_size(map), sizeof(int)), 8);
    struct bytes key = {pool_alloc(pool, bpf_map__key_size(map) + 1, 1), bpf_map__key_size(map)};
    struct bytes value = {pool_alloc(pool, copies, stride), bpf_map__value_size(map)};
    if ((bpf_map__type(map) == BPF_MAP_TYPE_PROG_ARRAY) != (entry->program != NULL))
        return REJECT(err, "a table of tail calls takes \"program\", and any other map \"value\"");
    if (!encode(object, bpf_map__btf_key_type_id(map), key, entry->key, err))
        return CONTEXT(err, "key");
    if (!encode(object, bpf_map__btf_value_type_id(map), value, entry->value, err))
        return CONTEXT(err, "value");
    const struct bpf_program *program =
        entry->program ? bpf_object__find_program_by_name(object, entry->program) : NULL;
    /* The program may be in the other side of a gate only. */
    if (!store || (entry->program && !program))
        return true;
    if (program)
        memcpy(value.data, &(int){bpf_program__fd(program)}, sizeof(int));
    for (size_t copy = 1; copy < copies; copy++)
        memcpy(value.data + copy * stride, value.data, stride);
    return bpf_map_update_elem(bpf_map__fd(map), key.data, value.data, BPF_ANY) == 0 ||
           REJECT(err, "the kernel refuses an entry (%m); is its key within the map's size?");
}

static bool put_entries(struct bpf_object *object, const struct variant_spec *spec, bool store,
                        struct error *err)
{
    EACH(setup, spec->setup.maps) {
        const struct bpf_map *map = bpf_object__find_map_by_name(object, setup->name);
        EACH(entry, setup->entries)
            if (map && !put_entry(object, map, entry, store, err))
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

static bool fill_counters(struct bpf_object *object, const struct variant_spec *spec,
                          const struct counters *counters, struct error *err)
{
    const struct layout *layout = &spec->layout;
    if (layout->event_arrays[0]) {
        for (size_t i = 0; i < counters->open.count; i++)
            if (layout->event_arrays[i] &&
                !loader_fill_events(object, layout->event_arrays[i], &counters->open.items[i], err))
                return false;
        return true;
    }
    /* Nothing says which array is which. Reads from empty ones would fail, and cost too little. */
    size_t filled = 0;
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object)
        if (counters->open.count && bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY &&
            !text_list_has(spec->perf_buffers, bpf_map__name(map)) &&
            !loader_fill_events(object, bpf_map__name(map),
                                &counters->open.items[filled++ % counters->open.count], err))
            return false;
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
