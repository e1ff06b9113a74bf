/* Someone's BPF object before it is loaded: its programs, its totals, and how it is to be set up.
 */
#pragma once

#include "subject/spec.h"

#include <bpf/libbpf.h>

/* Fills in the programs, layout, rate and scale, and checks the constants and the scenario's maps.
 */
bool object_inspect(struct pool *pool, struct variant_spec *spec, struct error *err);
/* Opens it with its constants set, its maps sized, and the programs that take part set to load. */
struct bpf_object *object_open(struct pool *pool, const struct variant_spec *spec,
                               bool has_counters, uint32_t cpus, struct error *err);
/* For two specs of the same bytes: whether every variable but `ignored` ends up the same. */
bool object_same_constants(const struct variant_spec *left, const struct variant_spec *right,
                           const char *ignored);
