/* Finds a layout's fields in an object, by BTF names and never by offsets. */
#pragma once

#include "subject/spec.h"

#include <bpf/libbpf.h>

extern const struct layout kepler_layout;
/* Of the built-in models. */
extern const struct layout model_layout;

/* Fills in a place for each metric. Fails with the first thing that the object lacks. */
bool layout_locate(struct bpf_object *object, const struct layout *layout,
                   struct field_place places[METRIC_MAX], struct error *err);
bool layout_map_is_per_cpu(const struct bpf_map *map);
