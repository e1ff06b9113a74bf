/* The gate's loop: take a sample, look, and stop when the policy is content or time is up. */
#pragma once

#include "gate/policy.h"

/* Where the samples come from: a live pass, or a simulation. */
struct sampler {
    /* Adds one block or round to the scenario. */
    bool (*take)(void *context, struct error *err);
    uint64_t (*now_ns)(void *context);
    void *context;
    size_t least; /* samples before the first look */
};

/* No sample starts that would end past the deadline. `failed` is as for policy_wants_more(). */
bool gate_loop(const struct policy *policy, const struct scenario_result *scenario, enum pass pass,
               const struct sampler *sampler, uint64_t deadline_ns, bool failed, struct error *err);
