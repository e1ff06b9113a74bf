/* What the kernel says of an object's programs and maps once they are loaded as they are. */
#pragma once

#include "result/result.h"

#include <bpf/libbpf.h>

/* Loads the object, and fills in the size of each of the variant's programs, and its maps. */
bool sizes_measure(struct pool *pool, struct bpf_object *object, struct variant_result *variant,
                   struct error *err);
/* As the result knows it. */
const char *sizes_map_name(const struct bpf_map *map);
