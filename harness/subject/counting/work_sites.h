/* Which line and helper each instruction of a program belongs to, so that counts become work. */
#pragma once

#include "bytecode/flow.h"
#include "result/result.h"

#include <bpf/libbpf.h>

struct work_sites;

typedef LIST(struct bpf_line_info) line_info_list;

struct site_sources {
    const struct flow *flow;
    const bool *kept;         /* for each basic block */
    const uint32_t *outcomes; /* as in struct rewriting */
    bool is_attached;         /* else it is tail-called */
    line_info_list lines;
    struct bpf_object *object;
    bool names_maps_by_position; /* in the object, and not by descriptor */
    const struct btf *kernel;    /* for the names of helpers; may be NULL */
};

/* Gives `work` its lines and calls, which belong to `result_pool`, with no figures yet. */
struct work_sites *work_sites_new(struct pool *pool, const struct site_sources *sources,
                                  struct pool *result_pool, struct program_work *work);
/* From the counts of some period. It takes `variant` and the rest from `sample`. */
struct work_sample work_sites_sample(const struct work_sites *sites, const uint64_t *counts,
                                     struct work_sample sample);
/* Fills in the figures for each run from `counts`, and what was reached from `ever`. */
void work_sites_update(const struct work_sites *sites, const uint64_t *counts, const uint64_t *ever,
                       struct program_work *work);
