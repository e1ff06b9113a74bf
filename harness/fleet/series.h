/* A track as it is judged: with the host's drift taken out, and on a scale where noise is even. */
#pragma once

#include "fleet/change_points.h"
#include "fleet/fleet.h"

struct judged_series {
    const struct track *track;
    const struct track *reference; /* whose drift it is corrected by; may be NULL */
    double floor; /* below this, differences count by their size and not their ratio */
    double least; /* the smallest shift that is a step */
    double alpha;
    bool has_caveats; /* most of its points have, so those are among them */
    series_points points;
    LIST(struct track_point) corrected; /* one for each of those, in the figure's own unit */
};

/* Whether a slower host makes it larger. */
bool series_drifts(const struct figure *figure);
/* Of its first so many nights, against `probe`, or else `empty`. */
struct judged_series series_of(struct pool *pool, const struct fleet_host *host,
                               const struct track *track, size_t nights);
/* The same against that variant. It has no points if either is missing. */
struct judged_series series_against(struct pool *pool, const struct fleet_host *host,
                                    const struct track *track, const char *variant, size_t nights);
/* From that scale back to the figure's unit. */
double series_figure(const struct judged_series *series, double value);
