/* A model of a noisy host, which gives the gate's own loop and policy their samples. */
#pragma once

#include "gate/policy.h"

enum { BASE, CANDIDATE, SIDES };
enum { SWITCH_PROGRAM, RARE_PROGRAM, PROGRAMS };

struct gate_model {
    struct pool *pool;
    struct policy policy;
    struct scenario_result scenario;
    struct result result; /* of that scenario alone */
    uint64_t limit_ns;    /* of the cost pass */
    /* What the candidate's costs are multiplied by. */
    double dearer[PROGRAMS];
    double dearer_once_aged; /* its switch program, after 100,000 calls */
    double reader_ns[SIDES]; /* for each drain */
    double calls[PROGRAMS];  /* in a slot */
    double load_deviation;   /* between two loads of the same bytes */
    uint64_t random;
    uint64_t now_ns;
    enum pass pass;
    uint64_t pass_limit_ns;
    double drift;
    double load_effects[SIDES][4];
};

/* Two sides that cost the same, though both programs have changed. */
struct gate_model *gate_model_new(struct pool *pool, uint64_t seed);
/* The checks, the verdict, and all that is said, of the samples so far. */
check_list gate_model_checks(struct gate_model *model);
enum verdict gate_model_verdict(struct gate_model *model);
const char *gate_model_says(struct gate_model *model);
/* Runs the cost pass, and returns the checks. */
check_list gate_model_run(struct gate_model *model);
struct program_result *gate_model_add_program(struct gate_model *model, int side, const char *name,
                                              const char *hook, const char *role);
/* Ends the test if there is none of that name. */
const struct check *check_named(check_list checks, const char *name);
/* Runs the measuring loop under the real policy, with `take` adding each block or round. */
void gate_model_loop(struct gate_model *model, enum pass pass, bool (*take)(void *, struct error *),
                     void *state, size_t least_steps, uint64_t limit_ns);
/* Gives both sides blocks of counts. The candidate's switch program has that much work a call. */
void gate_model_count(struct gate_model *model, double candidate_work, int blocks);
struct program_result *gate_model_switch(struct gate_model *model, int side);

#define EXPECT_VERDICT(model, verdict)                                                             \
    cr_expect_eq(gate_model_verdict(model), verdict, "%s", gate_model_says(model))
