/* From a gate's cost samples to evidence on the candidate's cost over the base's. */
#pragma once

#include "gate/evidence.h"

/* With fewer, the first blocks' luck would decide. */
#define LEAST_BLOCKS 16
/* Theirs last seconds, not milliseconds. */
#define LEAST_AGENT_BLOCKS 6

/* Blocks are merged until each side has this many calls or units, so that a mean is one. */
#define LEAST_IN_BATCH 20

/* Four long-lived loads are too few to prove a small margin, so their limit is this much wider. */
#define LOAD_ALLOWANCE 0.10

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
/* The block with which the later half of the long-lived loads' life begins. */
int64_t long_lived_half_way(const struct scenario_result *scenario);
/* From the later half of the life of the long-lived loads, load by load. */
struct evidence long_lived_evidence(const struct scenario_result *scenario, struct pairing variants,
                                    struct pairing programs);
/* The calls that the busiest program of a long-lived load of the variant has had. */
double long_lived_calls(const struct scenario_result *scenario, const char *variant);
/* The time for which such a load has been attached. */
double long_lived_wall_ns(const struct scenario_result *scenario, const char *variant);
/* How many calls it takes for its maps to have filled, and for rare paths to have been taken. */
double mature_calls(const struct variant_result *variant);
/* For agents, whose slots are few and long. `slots` are the short ones, or the long. */
struct evidence agent_evidence(const struct scenario_result *scenario, slot_list slots,
                               struct pairing variants, struct pairing programs,
                               enum sampling sampling);
/* Whether no program ran in any of them, and next to no CPU time was used. */
bool agents_are_idle(const struct scenario_result *scenario, slot_list slots);
/* The workload's own CPU time for each unit of work, candidate less base, in ns. */
struct evidence workload_evidence(const struct scenario_result *scenario, struct pairing variants);
