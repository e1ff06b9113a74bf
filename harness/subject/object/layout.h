/* Finds a layout's fields in an object, by BTF names and never by offsets. */
#pragma once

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
    struct field_place metrics[METRIC_MAX];
    struct field_place cgroup;
};

/* Fails with the first thing that the object lacks. */
bool layout_locate(struct bpf_object *object, const struct layout *layout,
                   struct layout_places *places, struct error *err);
bool layout_map_is_per_cpu(const struct bpf_map *map);
