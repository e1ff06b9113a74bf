/*
 * Estimates over rounds or blocks. docs/method.md says which is used where, and why. NAN samples
 * are skipped.
 */
#pragma once

#include "result/result.h"

#define ALPHA_95 0.05

/* The t with probability `p` below it. */
double student_quantile(double p, double degrees_of_freedom);
/*
 * The largest k for which the kth smallest and kth largest of n bound the median; 0 if none
 * does.
 */
size_t median_rank(size_t n, double alpha);

number_list sorted_finite(struct pool *pool, number_list samples);
double mean_of(number_list samples);

/* Each gives an interval that misses with probability `alpha`; with one sample, none. */
typedef struct estimate estimator(number_list samples, double alpha);

/* Student's t, widened toward the side to which the samples are skewed. */
struct estimate estimate_mean(number_list samples, double alpha);
/*
 * The same, widened to a confidence sequence, which holds wherever the samples stop.
 * `typical_count` is as for sequential_radius().
 */
struct estimate estimate_mean_anytime(number_list samples, double alpha, double typical_count);
/* Order statistics, whatever the distribution. With too few for that, t widened to their range. */
struct estimate estimate_median(number_list samples, double alpha);
/* The median of positive samples, worked out on their logarithms. */
struct estimate estimate_ratio(number_list samples, double alpha);
/*
 * The half-width of a confidence sequence for a mean: an interval that, however often it is looked
 * at, ever misses with probability `alpha`. `deviation` has count - 1 degrees of freedom. It is
 * narrowest, for its count, near `typical_count` samples. INFINITY while there are too few.
 */
double sequential_radius(double deviation, double count, double alpha, double typical_count);
/* Cuts the interval to what the quantity can be. */
struct estimate estimate_within(struct estimate estimate, double least, double most);

/*
 * The value below which `fraction` of a histogram's counts lie; `edge` gives a bucket's
 * lower edge.
 */
double histogram_quantile(number_list counts, double fraction, double (*edge)(size_t bucket));

/* The standard error of N times the sum of slices that were each taken with probability 1/N. */
double sampling_error(double sum_of_squares, double one_in);
