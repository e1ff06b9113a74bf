/* Loads an object with its programs rewritten to count their work, and reads the counts. */
#pragma once

#include "result/result.h"

#include <bpf/libbpf.h>

struct counting;

/* Opens the object afresh, set up and ready to load. NULL on failure. */
typedef struct bpf_object *object_opener(struct pool *pool, const void *context, struct error *err);

/* Where the figures go. They belong to `pool`. */
struct counting_target {
    struct pool *pool;
    struct variant_result *variant;
};

/*
 * A program that cannot be counted is loaded as it is, and the result says why. NULL on failure.
 * It is unloaded with `pool`.
 */
struct counting *counting_load(struct pool *pool, object_opener *open, const void *context,
                               struct counting_target target, struct error *err);
struct bpf_object *counting_object(const struct counting *counting);
/* Call it once before any program has run, and then at even intervals. See census.h. */
void counting_take_census(struct counting *counting);
/* From now on, figures for each run leave out the runs so far. What they reached still counts. */
bool counting_restart(struct counting *counting, struct error *err);

/*
 * While no program runs: brings the variant's work up to date, and appends to `samples` what each
 * program has done since the last call. They are otherwise copies of `like`.
 */
bool counting_read(struct counting *counting, struct work_sample like, work_sample_list *samples,
                   struct error *err);
