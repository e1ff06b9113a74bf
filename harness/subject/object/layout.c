#include "subject/object/layout.h"

#include "base/text.h"

#include <bpf/btf.h>
#include <string.h>

const struct layout kepler_layout = {
    .map = "processes",
    .owner = OWNER_PROCESS,
    .time_field = "process_run_time",
    .time_unit_ns = 1000,
    .counter_fields = {"cpu_cycles", "cpu_instr", "cache_miss"},
    .event_arrays = {"cpu_cycles_event_reader", "cpu_instructions_event_reader",
                     "cache_miss_event_reader"},
    .cpu_arrays = {"cpu_cycles", "cpu_instructions", "cache_miss"},
    .starts_map = "pid_time_map",
    .rate_variable = "SAMPLE_RATE",
    .cgroup_field = "cgroup_id",
};

const struct layout model_layout = {
    .map = "sm_processes",
    .owner = OWNER_PROCESS,
    .time_field = "time_us",
    .time_unit_ns = 1000,
    .counter_fields = {"counter0", "counter1", "counter2"},
    .cpu_arrays = {"sm_previous0", "sm_previous1", "sm_previous2"},
    .cgroup_field = "cgroup_id",
};

bool layout_map_is_per_cpu(const struct bpf_map *map)
{
    return bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_HASH ||
           bpf_map__type(map) == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

static const struct btf_type *resolve(const struct btf *btf, __u32 id)
{
    int resolved = btf && id ? btf__resolve_type(btf, id) : -1;
    return resolved > 0 ? btf__type_by_id(btf, (__u32)resolved) : NULL;
}

static bool is_word(size_t size)
{
    return size == sizeof(uint32_t) || size == sizeof(uint64_t);
}

/* The keys of a map, or its values. */
struct side {
    const char *word;
    const char *map;
    const struct btf *btf;
    const struct btf_type *type; /* NULL if it has only a size */
    size_t size;
};

/* With `field` NULL it is the whole, and the layout's `key` is what would name a field. */
static bool locate_field(const struct side *side, const char *field, const char *key,
                         struct field_place *place, struct error *err)
{
    const struct btf_type *whole = side->type;
    if (!field) {
        *place = (struct field_place){0, side->size};
        return (is_word(place->size) && (!whole || btf_is_int(whole))) ||
               REJECT(err,
                      "the %s of map \"%s\" are not plain integers, so \"%s\" must name a field",
                      side->word, side->map, key);
    }

    for (__u32 i = 0; whole && btf_is_struct(whole) && i < btf_vlen(whole); i++) {
        const struct btf_member *member = btf_members(whole) + i;
        if (!text_equal(btf__name_by_offset(side->btf, member->name_off), field))
            continue;
        const struct btf_type *type = resolve(side->btf, member->type);
        *place = (struct field_place){btf_member_bit_offset(whole, i) / 8, type ? type->size : 0};
        if (!type || !btf_is_int(type) || !is_word(type->size) ||
            btf_member_bitfield_size(whole, i) || place->offset + place->size > side->size)
            return REJECT(err, "field \"%s\" is not a 32- or 64-bit integer", field);
        return true;
    }
    return REJECT(err, "the %s of map \"%s\" have no field \"%s\"", side->word, side->map, field);
}

static bool has_map(struct bpf_object *object, const char *name, struct error *err)
{
    return !name || bpf_object__find_map_by_name(object, name) ||
           REJECT(err, "it has no map \"%s\"", name);
}

bool layout_locate(struct bpf_object *object, const struct layout *layout,
                   struct layout_places *places, struct error *err)
{
    if (!has_map(object, layout->map, err))
        return false;
    const struct bpf_map *map = bpf_object__find_map_by_name(object, layout->map);
    const struct btf *btf = bpf_object__btf(object);
    struct side keys = {"keys", layout->map, btf, resolve(btf, bpf_map__btf_key_type_id(map)),
                        bpf_map__key_size(map)};
    struct side values = {"values", layout->map, btf, resolve(btf, bpf_map__btf_value_type_id(map)),
                          bpf_map__value_size(map)};
    if (bpf_map__type(map) != BPF_MAP_TYPE_HASH && bpf_map__type(map) != BPF_MAP_TYPE_LRU_HASH &&
        !layout_map_is_per_cpu(map))
        return REJECT(err, "map \"%s\" is not a hash", layout->map);

    *places = (struct layout_places){.owner = layout->owner, .time_unit_ns = layout->time_unit_ns};
    if (!locate_field(&keys, layout->key_field, "key_field", &places->id, err) ||
        !locate_field(&values, layout->time_field, "time", &places->metrics[0], err))
        return false;
    if (layout->cgroup_field &&
        !locate_field(&values, layout->cgroup_field, NULL, &places->cgroup, err))
        return false;

    for (size_t i = 0; i < COUNTER_MAX; i++) {
        const char *field = layout->counter_fields[i];
        if ((field && !locate_field(&values, field, NULL, &places->metrics[1 + i], err)) ||
            !has_map(object, layout->event_arrays[i], err))
            return false;
    }
    return true;
}

static uint64_t word_at(const char *bytes, struct field_place place)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    memcpy(place.size == sizeof wide ? (void *)&wide : (void *)&narrow, bytes + place.offset,
           place.size);
    return wide | narrow;
}

struct charge layout_charge(const struct layout_places *places, struct layout_entry entry)
{
    uint64_t id = word_at(entry.key, places->id);
    struct charge charge = {.owner = places->owner,
                            .pid = (uint32_t)id,
                            .tid = (uint32_t)(places->owner == OWNER_TID ? id : id >> 32),
                            .names_cgroup = places->cgroup.size};
    for (size_t copy = 0; copy < entry.copies; copy++) {
        const char *value = entry.values + copy * entry.stride;
        if (!charge.cgroup_id)
            charge.cgroup_id = word_at(value, places->cgroup);
        for (size_t metric = 0; metric < METRIC_MAX; metric++)
            charge.values[metric] += (double)word_at(value, places->metrics[metric]);
    }
    charge.values[0] *= places->time_unit_ns;
    return charge;
}
