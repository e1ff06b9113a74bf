/*
 * Scores variants on timelines: built-in ones with their own C code, and objects in the
 * interpreter.
 */
#pragma once

#include "scenario/scenario.h"
#include "timeline/timeline.h"

struct replay_options {
    text_list more_paths; /* of timelines to pool with the first */
    double program_ns;    /* what a call of the models takes; NAN for what each timeline says */
    size_t threads;

    /* These are for gates. */
    bool samples_work;     /* block by block */
    bool skips_work;       /* of objects, so that it gives only errors */
    bool phases_if_needed; /* it plays one phase alone, unless some variant samples */
    uint64_t deadline_ns;  /* 0 for none */
};

/* What was recorded, with no variants yet. Its `rounds` are the phases for each timeline. */
struct scenario replay_scenario(const struct timeline *timeline);
/*
 * Adds one scenario to the result, with every round of each file. Fails with STATUS_INCONCLUSIVE if
 * an object needs what the timeline lacks, or at the deadline.
 */
bool replay(struct pool *pool, struct timeline *first, struct scenario *scenario,
            struct replay_options options, struct result *result, struct error *err);
