/* Looks into an object's maps from time to time, to see which are written and which only grow. */
#pragma once

#include "result/result.h"

#include <bpf/libbpf.h>

struct census;

/* Takes the first look, at maps that have been filled but not yet run on. */
struct census *census_new(struct pool *pool, struct bpf_object *object,
                          struct variant_result *variant);
/* Brings `written`, `most_entries` and `growth` of the variant's maps up to date. Call it at even
 * intervals. */
void census_take(struct census *census);
