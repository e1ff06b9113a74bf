/* From a gate's cost samples to evidence on the candidate's cost over the base's. */
#pragma once

#include "gate/evidence.h"

/* With fewer, the first blocks' luck would decide. */
#define LEAST_BLOCKS 16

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
/* Whether that is enough for its maps to have filled, and for rare paths to have been taken. */
bool long_lived_is_mature(const struct scenario_result *scenario,
                          const struct variant_result *variant);
/* The workload's own CPU time for each unit of work, candidate less base, in ns. */
struct evidence workload_evidence(const struct scenario_result *scenario, struct pairing variants);
