/*
 * The one measuring loop, which `run` and `gate` share. A pass only gathers samples. The loop
 * steps it until its caller's judge is content, or time is up.
 */
#pragma once

#include "measure/session.h"

struct pass_ops {
    /* Returns the pass's state, or NULL on failure. All that it starts ends with `pool`. */
    void *(*begin)(struct pool *pool, struct session *session, void *options, struct error *err);
    /* Adds one block or round to the result, or on failure none. */
    bool (*step)(void *state, struct error *err);
    /* Follows the last step, unless that failed. May be NULL. */
    bool (*end)(void *state, struct error *err);
    /* How long the next step should take. NULL if as long as the last. */
    uint64_t (*next_step_ns)(void *state);
};

/* When the loop stops. A time of 0 is no limit. */
struct stopping {
    size_t least_steps; /* before the judge is first asked */
    /* The judge. With none, least_steps are all. */
    bool (*wants_more)(void *context);
    uint64_t longest_ns; /* after the first step, none starts that would take the steps past this */
    uint64_t cutoff_ns;  /* the moment at which even a step that has begun is given up */
    size_t sure_steps;   /* that are taken whatever longest_ns says */
    uint64_t (*now_ns)(void *context); /* NULL for the real clock */
    void *context;
};

#define EXACT_STEPS(count) ((struct stopping){.least_steps = (count)})

/* `options` are the pass's own. Running out of time is no failure. */
bool measure_loop(const struct pass_ops *pass, struct session *session, void *options,
                  struct stopping stopping, struct error *err);
