#include "gate/evidence.h"

#include "analysis/statistics.h"

#define USUAL_NOISE_ERRORS 1.5

struct evidence evidence_of(number_list samples, enum sampling sampling)
{
    struct evidence evidence = {.sampling = sampling};
    double sum = 0;
    double squares = 0;
    EACH(sample, samples) {
        evidence.count += isfinite(*sample) != 0;
        sum += isfinite(*sample) ? *sample : 0;
    }
    evidence.mean = evidence.count ? sum / evidence.count : NAN;
    EACH(sample, samples)
        squares += isfinite(*sample) ? (*sample - evidence.mean) * (*sample - evidence.mean) : 0;
    evidence.standard_error =
        evidence.count > 1 ? sqrt(squares / (evidence.count - 1) / evidence.count) : NAN;
    return evidence;
}

double evidence_radius(const struct evidence *evidence, double alpha)
{
    /* The last is so low that three samples give an interval. */
    static const double typical_counts[] = {
        [SAMPLING_MANY] = 100, [SAMPLING_SOME] = 12, [SAMPLING_FEW] = 0.25};
    double radius = 0;
    if (isnan(evidence->standard_error))
        return INFINITY;
    if (evidence->sampling == SAMPLING_FIXED)
        radius = evidence->standard_error * student_quantile(1 - alpha / 2, evidence->count);
    else
        radius = sequential_radius(evidence->standard_error * sqrt(evidence->count),
                                   evidence->count, alpha, typical_counts[evidence->sampling]);
    return radius + evidence->slack;
}

/* The figure that lies `offset` from the mean, or NAN if that is unbounded. */
static double figure_at(const struct evidence *evidence, double offset)
{
    double figure = evidence->logarithmic ? exp(evidence->mean + offset) : evidence->mean + offset;
    return isfinite(offset) && isfinite(figure) ? figure : NAN;
}

struct estimate evidence_interval(const struct evidence *evidence, bool at_least,
                                  double regression_alpha)
{
    double below = evidence_radius(evidence, at_least ? ALPHA_95 : regression_alpha);
    double above = evidence_radius(evidence, at_least ? regression_alpha : ALPHA_95);
    return (struct estimate){
        figure_at(evidence, 0), figure_at(evidence, -below), figure_at(evidence, above), {0}};
}

struct estimate evidence_usual_range(const struct evidence *evidence)
{
    double noise = USUAL_NOISE_ERRORS * evidence->standard_error;
    return (struct estimate){
        figure_at(evidence, 0), figure_at(evidence, -noise), figure_at(evidence, noise), {0}};
}
