/*
 * A gate's cost pass. Each block loads every variant afresh, and gives each a short slot. Some
 * loads also stay for the whole pass, to show what state builds up. Those run, all attached
 * together, while the fresh ones are loading, so that every call that they get is counted.
 */
#pragma once

#include "measure/loop.h"

struct paired_options {
    const size_t *long_lived_loads; /* for each variant */
    uint64_t drain_period_ns;
    bool alone_too; /* each block also gives a long-lived load of each variant a slot to itself */
    const bool *ages_faster; /* while this is true, the long-lived loads get most of each block */
};

/* Its options are a struct paired_options. */
extern const struct pass_ops paired_pass;
