/*
 * A gate's cost pass. Each block loads every variant afresh, and gives each a short slot. Some
 * loads also stay for the whole pass, to show what state builds up. Those run, all attached
 * together, while the fresh ones are loading, so that every call that they get is counted.
 */
#pragma once

#include "measure/blocks.h"

struct paired_pass;

struct paired_options {
    const size_t *long_lived_loads; /* for each variant */
    uint64_t drain_period_ns;
    bool alone_too; /* each block also gives a long-lived load of each variant a slot to itself */
};

/* Starts the workloads. Everything ends with `pool`. NULL on failure. */
struct paired_pass *paired_pass_begin(struct pool *pool, struct session *session,
                                      const struct paired_options *options, struct error *err);
/* Adds one block's slots to the result, or on failure none. */
bool paired_pass_block(struct paired_pass *pass, struct error *err);
bool paired_pass_end(struct paired_pass *pass, struct error *err);
