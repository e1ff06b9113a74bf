/* The error metrics of docs/method.md, over one table of true and attributed amounts. */
#pragma once

#include "result/result.h"

struct comparison {
    double truth;
    double attributed; /* unscaled */
    uint32_t window;   /* shares are taken within each; 0 if there is only one */
    bool background;   /* counts toward `share` alone */
};

/* `scale` is the variant's nominal scale. Every score is NAN if the workload's truth is 0. */
void scores_compute(const struct comparison *rows, size_t count, double scale,
                    double scores[SCORE_COUNT]);
