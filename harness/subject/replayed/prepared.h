/* Someone's object, made ready to run on timelines. That needs no privilege, and no kernel. */
#pragma once

#include "subject/object/layout.h"
#include "subject/replayed/linker.h"

struct prepared_object {
    const struct variant_spec *spec;
    struct linker_input input;
    LIST(struct linked_program) programs; /* those that take part */
    struct layout_places places;          /* of its totals, if it has any */
    bool draws_randomly;
};

/* What a timeline holds. */
struct timeline_contents {
    size_t counter_count;
    bool has_only_switches; /* as a tracer's has: no forks, exits or cgroups */
};

/*
 * Leaves out the spec's programs whose events such a timeline lacks, and refuses one that has none
 * left with STATUS_INCONCLUSIVE. `spec` must outlive it. NULL on failure.
 */
struct prepared_object *object_prepare(struct pool *pool, struct variant_spec *spec,
                                       struct timeline_contents contents, struct error *err);
/* Whether what it bills depends on its seed or phase. */
bool prepared_samples(const struct prepared_object *object);
