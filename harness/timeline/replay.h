/* Scores built-in variants on timelines, with the code that the kernel runs. */
#pragma once

#include "scenario/scenario.h"
#include "timeline/timeline.h"

struct replay_options {
    text_list more_paths; /* of timelines to pool with the first */
    double program_ns;    /* what a call of the models takes; NAN for what each timeline says */
    size_t threads;
};

/* What was recorded, with no variants yet. Its `rounds` are the phases for each timeline. */
struct scenario replay_scenario(const struct timeline *timeline);
/* Adds one scenario to the result, with every round of each file. */
bool replay(struct pool *pool, struct timeline *first, struct scenario *scenario,
            struct replay_options options, struct result *result, struct error *err);
