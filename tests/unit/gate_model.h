/* A model of a noisy host, which gives the gate's own loop and policy their samples. */
#pragma once

#include "gate/policy.h"

enum { BASE, CANDIDATE, SIDES };
enum { SWITCH_PROGRAM, RARE_PROGRAM, PROGRAMS };

struct gate_model {
    struct pool *pool;
    struct policy policy;
    struct scenario_result scenario;
    /* What the candidate's costs are multiplied by. */
    double dearer[PROGRAMS];
    double dearer_once_aged; /* its switch program, after 100,000 calls */
    double reader_ns[SIDES]; /* for each drain */
    double calls[PROGRAMS];  /* in a slot */
    uint64_t random;
    uint64_t now_ns;
    double drift;
    double load_effects[SIDES][4];
};

/* Two sides that cost the same, though both programs have changed. */
struct gate_model *gate_model_new(struct pool *pool, uint64_t seed);
/* Runs the cost pass for at most a minute, and returns its checks. */
check_list gate_model_run(struct gate_model *model);
struct program_result *gate_model_add_program(struct gate_model *model, int side, const char *name,
                                              const char *hook, const char *role);
/* Ends the test if there is none of that name. */
const struct check *check_named(check_list checks, const char *name);
/* Runs the measuring loop under the real policy, with `take` adding each block. */
void gate_model_loop(struct gate_model *model, bool (*take)(void *, struct error *), void *state,
                     size_t least_blocks, uint64_t limit_ns);
