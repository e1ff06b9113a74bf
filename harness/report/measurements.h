/* A scenario's figures as one flat list, for the formats that machines read. */
#pragma once

#include "analysis/caveats.h"

struct measurement {
    const char *subject; /* a variant, or an observer */
    const char *metric;
    const char *unit;
    struct estimate estimate;
    bool tracked; /* a headline figure, of which less is better */
    caveat_set caveats;
};

typedef LIST(struct measurement) measurement_list;

/* Only what was measured. Costs under emulation are left out. */
measurement_list measurements_of(struct pool *pool, const struct result *result,
                                 const struct scenario_result *scenario);
