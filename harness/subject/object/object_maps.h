/* What an object's own loader would do to its maps: size them, and fill them in. */
#pragma once

#include "host/counters.h"
#include "subject/spec.h"

#include <bpf/libbpf.h>

/* Before loading. Adds a note for each size that neither the object nor the scenario gave. */
bool object_maps_size(struct pool *pool, struct bpf_object *object, const struct variant_spec *spec,
                      text_list *notes, struct error *err);
/* Before loading: checks the scenario's entries, and marks the programs that they put in tables. */
bool object_maps_check_entries(struct pool *pool, struct bpf_object *object,
                               struct variant_spec *spec, struct error *err);
/* After loading: the scenario's entries, and the counters. */
bool object_maps_fill(struct bpf_object *object, const struct variant_spec *spec,
                      const struct counters *counters, struct error *err);
/* Refuses a map or program that the scenario's `maps` names and none of the objects has. */
bool object_maps_check_names(const struct variant_setup *setup, spec_list variants,
                             struct error *err);
