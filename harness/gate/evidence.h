/* What samples say of one figure. */
#pragma once

#include "result/result.h"

/* How the samples came, which decides the interval. */
enum sampling {
    SAMPLING_MANY,  /* one more at each look, up to hundreds: blocks */
    SAMPLING_SOME,  /* the same, up to tens: agents' blocks */
    SAMPLING_FEW,   /* the same, but only a handful: rounds and drains */
    SAMPLING_FIXED, /* always the same number: long-lived loads */
};

struct evidence {
    enum sampling sampling;
    double mean;
    double standard_error;
    double count;     /* for SAMPLING_FIXED, the degrees of freedom */
    double slack;     /* doubt from another source, added to both ends */
    bool logarithmic; /* the figure is the exponential of all this */
};

#define NO_EVIDENCE ((struct evidence){.mean = NAN, .standard_error = NAN})

/* Samples that are not finite are skipped. */
struct evidence evidence_of(number_list samples, enum sampling sampling);
/* Half the width of its interval, on the scale of its samples. INFINITY if it has none. */
double evidence_radius(const struct evidence *evidence, double alpha);
/*
 * A pass needs every check to pass, so the end that decides one is always at 95%. The other end is
 * at `regression_alpha`, a share of a smaller chance. `at_least` is whether the limit is a minimum.
 */
struct estimate evidence_interval(const struct evidence *evidence, bool at_least,
                                  double regression_alpha);
/* The figure, give or take its usual noise. It proves nothing. */
struct estimate evidence_usual_range(const struct evidence *evidence);
