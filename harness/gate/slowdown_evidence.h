/* From the workload's own pace and measures to evidence. */
#pragma once

#include "gate/evidence.h"

/* With fewer blocks, their luck would decide. */
#define LEAST_SLOWDOWN_BLOCKS 12
#define LEAST_RUN_BLOCKS 4

/* How many times worse the workload did with the variant: in its pace, or in that measure. */
struct evidence slowdown_evidence(const struct scenario_result *scenario,
                                  const struct variant_result *variant, const char *measure);
/* The time that a unit of progress lost to the candidate, less that lost to the base, in ns. */
struct evidence slowdown_difference(const struct scenario_result *scenario,
                                    const struct variant_result *base,
                                    const struct variant_result *candidate);
