/* What an object's ELF says of its programs: their code, and the maps and constants it names. */
#pragma once

#include "subject/spec.h"

#include <bpf/libbpf.h>

/*
 * Fills in the spec's programs, but for their roles, and what it knows of the maps. `object` is
 * `image`, opened and set up but not loaded.
 */
void survey_object(struct pool *pool, struct bytes image, struct bpf_object *object,
                   struct variant_spec *spec);
