/* From a gate's cost samples to evidence on the candidate's cost over the base's. */
#pragma once

#include "gate/evidence.h"

/* With fewer, the first blocks' luck would decide. */
#define LEAST_BLOCKS 16
/* Theirs last seconds, not milliseconds. */
#define LEAST_AGENT_BLOCKS 6

/* Blocks are merged until each side has this many calls or units, so that a mean is one. */
#define LEAST_IN_BATCH 20

/* A few loads can be this much dearer than others by chance. */
#define LOAD_ALLOWANCE 1.15

/* A program, by its name on each side; both NULL for all programs and readers together. */
struct pairing {
    const char *base;
    const char *candidate;
};

struct cost_evidence {
    struct evidence ratio;
    double base_ns; /* the means, for each call or unit of work */
    double candidate_ns;
};

/* Whether a unit of work is one of the workload's progress, and not a switch. */
bool cost_counts_progress(const struct scenario_result *scenario);
/* From the fresh loads, block by block. `alpha` is for the doubt about the readers. */
struct cost_evidence fresh_evidence(const struct scenario_result *scenario, struct pairing variants,
                                    struct pairing programs, double alpha);
/* From the later half of the life of the long-lived loads, load by load. */
struct evidence long_lived_evidence(const struct scenario_result *scenario, struct pairing variants,
                                    struct pairing programs);
/* The calls that the busiest program of a long-lived load of the variant has had. */
double long_lived_calls(const struct scenario_result *scenario, const char *variant);
/* How many it takes for its maps to have filled, and for rare paths to have been taken. */
double mature_calls(const struct variant_result *variant);
/* The workload's own CPU time for each unit of work, candidate less base, in ns. */
struct evidence workload_evidence(const struct scenario_result *scenario, struct pairing variants);
