/* Looks into an object's maps from time to time, to see which are written and which only grow. */
#pragma once

#include "result/result.h"

#include <bpf/libbpf.h>

struct census;

/* What one look into a map found. */
struct map_look {
    bool is_written; /* since the last */
    double entries;  /* NAN if they cannot be listed */
    double used;     /* the entries, as far as the last that is not zero */
};

/* All zero before the first. */
struct map_looks {
    double written;
    number_list entries;
};

/* Brings the map's figures up to date with one more look. */
void census_note(struct pool *pool, struct map_looks *looks, struct map_look look,
                 struct map_result *map);

/* Takes the first look, at maps that have been filled but not yet run on. */
struct census *census_new(struct pool *pool, struct bpf_object *object,
                          struct variant_result *variant);
/* Brings `written`, `most_entries` and `growth` of the variant's maps up to date. Call it at even
 * intervals. */
void census_take(struct census *census);
