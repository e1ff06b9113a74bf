#include "subject/object/layout.h"

#include "base/text.h"

#include <bpf/btf.h>

const struct layout kepler_layout = {
    .map = "processes",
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

static bool locate_field(const struct btf *btf, const struct bpf_map *map, const char *field,
                         struct field_place *place, struct error *err)
{
    const struct btf_type *value = resolve(btf, bpf_map__btf_value_type_id(map));
    if (!field) {
        *place = (struct field_place){0, bpf_map__value_size(map)};
        return (is_word(place->size) && (!value || btf_is_int(value))) ||
               REJECT(
                   err,
                   "the values of map \"%s\" are not plain integers, so \"time\" must name a field",
                   bpf_map__name(map));
    }
    for (__u32 i = 0; value && btf_is_struct(value) && i < btf_vlen(value); i++) {
        const struct btf_member *member = btf_members(value) + i;
        if (!text_equal(btf__name_by_offset(btf, member->name_off), field))
            continue;
        const struct btf_type *type = resolve(btf, member->type);
        *place = (struct field_place){btf_member_bit_offset(value, i) / 8, type ? type->size : 0};
        if (!type || !btf_is_int(type) || !is_word(type->size) ||
            btf_member_bitfield_size(value, i) ||
            place->offset + place->size > bpf_map__value_size(map))
            return REJECT(err, "field \"%s\" is not a 32- or 64-bit integer", field);
        return true;
    }
    return REJECT(err, "the values of map \"%s\" have no field \"%s\"", bpf_map__name(map), field);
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
    const struct btf_type *key = resolve(btf, bpf_map__btf_key_type_id(map));
    bool hash = bpf_map__type(map) == BPF_MAP_TYPE_HASH ||
                bpf_map__type(map) == BPF_MAP_TYPE_LRU_HASH || layout_map_is_per_cpu(map);
    if (!hash || !is_word(bpf_map__key_size(map)) || (key && !btf_is_int(key)))
        return REJECT(err, "map \"%s\" is not a hash keyed by an integer id", layout->map);
    *places = (struct layout_places){0};
    if (!locate_field(btf, map, layout->time_field, &places->metrics[0], err) ||
        (layout->cgroup_field &&
         !locate_field(btf, map, layout->cgroup_field, &places->cgroup, err)))
        return false;
    for (size_t i = 0; i < COUNTER_MAX; i++) {
        if ((layout->counter_fields[i] &&
             !locate_field(btf, map, layout->counter_fields[i], &places->metrics[1 + i], err)) ||
            !has_map(object, layout->event_arrays[i], err))
            return false;
    }
    return true;
}
