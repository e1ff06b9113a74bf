#include "analysis/evidence.h"

#include "analysis/statistics.h"

/* A confidence sequence is tuned for the counts at which it is likely to stop. */
#define TYPICAL_UNTIL_DECIDED 2
#define TYPICAL_UNTIL_PRECISE 12

static struct estimate mean_for(number_list samples, enum sample_count count)
{
    if (count == COUNT_FIXED)
        return estimate_mean(samples, ALPHA_95);
    return estimate_mean_anytime(samples, ALPHA_95,
                                 count == COUNT_UNTIL_DECIDED ? TYPICAL_UNTIL_DECIDED
                                                              : TYPICAL_UNTIL_PRECISE);
}

struct estimate evidence_for(const struct figure *figure, number_list samples,
                             enum sample_count count)
{
    if (figure->summary == SUMMARY_RATIO)
        return evidence_within(figure, estimate_ratio(samples, ALPHA_95));
    if (figure->summary == SUMMARY_MEDIAN)
        return evidence_within(figure, estimate_median(samples, ALPHA_95));
    return evidence_within(figure, mean_for(samples, count));
}

struct estimate evidence_within(const struct figure *figure, struct estimate estimate)
{
    return estimate_within(estimate, figure->least, figure->most);
}
