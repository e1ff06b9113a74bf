/* Finds a layout's fields in an object, by BTF names and never by offsets. */
#pragma once

#include "subject/charge.h"
#include "subject/spec.h"

#include <bpf/libbpf.h>

extern const struct layout kepler_layout;
/* Of the built-in models. */
extern const struct layout model_layout;

struct field_place {
    size_t offset;
    size_t size; /* 0 if there is no such field */
};

struct layout_places {
    struct field_place id; /* in the key */
    enum charge_owner owner;
    double time_unit_ns;
    struct field_place metrics[METRIC_MAX];
    struct field_place cgroup;
};

/* One entry of a map of totals. A per-CPU map has a copy of the value for each CPU. */
struct layout_entry {
    const char *key;
    const char *values;
    size_t stride;
    size_t copies;
};

/* Fails with the first thing that the object lacks. */
bool layout_locate(struct bpf_object *object, const struct layout *layout,
                   struct layout_places *places, struct error *err);
bool layout_map_is_per_cpu(const struct bpf_map *map);
struct charge layout_charge(const struct layout_places *places, struct layout_entry entry);
