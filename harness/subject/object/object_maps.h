/* What an object's own loader would do to its maps: size them, and fill them in. */
#pragma once

#include "host/counters.h"
#include "subject/spec.h"

#include <bpf/libbpf.h>

/* Before loading. Adds a note for each size that neither the object nor the scenario gave. */
bool object_maps_size(struct pool *pool, struct bpf_object *object, const struct variant_spec *spec,
                      uint32_t cpus, text_list *notes, struct error *err);
/* Before loading: checks the scenario's entries, and marks the programs that they put in tables. */
bool object_maps_check_entries(struct pool *pool, struct bpf_object *object,
                               struct variant_spec *spec, struct error *err);
struct encoded_entry {
    struct bytes key;
    struct bytes value;
};

/* For the object's map of that name. An entry that names a program gets a value of zeroes. */
bool object_maps_encode(struct pool *pool, struct bpf_object *object, const char *map,
                        const struct map_entry *entry, struct encoded_entry *encoded,
                        struct error *err);
/* Which of that many counters goes in the map; SIZE_MAX for none. */
size_t object_maps_counter_of(struct bpf_object *object, const struct variant_spec *spec,
                              const struct bpf_map *map, size_t count);
/* After loading: the scenario's entries, and the counters. */
bool object_maps_fill(struct bpf_object *object, const struct variant_spec *spec,
                      const struct counters *counters, struct error *err);
/* Refuses a map or program that the scenario's `maps` names and none of the objects has. */
bool object_maps_check_names(const struct variant_setup *setup, spec_list variants,
                             struct error *err);
