#include "analysis/statistics.h"

#include <stdlib.h>

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
    if (x <= 0)
        return 0;
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(1 - x, b, a);
    double tail = 0;
    /* The terms that it takes grow with the root of the larger parameter. */
    for (int m = 20 + (int)(3 * sqrt(fmax(a, b))); m >= 0; m--) {
        tail = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / (1 + tail);
        if (m > 0)
            tail = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / (1 + tail);
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a / (1 + tail);
}

static double find_student_quantile(double p, double degrees_of_freedom)
{
    double low = 0;
    double high = 1e9;
    for (int step = 0; step < 60; step++) {
        double t = (low + high) / 2;
        double both_tails = incomplete_beta(degrees_of_freedom / (degrees_of_freedom + t * t),
                                            degrees_of_freedom / 2, 0.5);
        *(both_tails > 2 * fmin(p, 1 - p) ? &low : &high) = t;
    }
    return copysign(low, p - 0.5);
}

/* A sweep asks for the same one tens of thousands of times. */
double student_quantile(double p, double degrees_of_freedom)
{
    static _Thread_local double last[3];
    if (last[0] != p || last[1] != degrees_of_freedom) {
        last[0] = p;
        last[1] = degrees_of_freedom;
        last[2] = find_student_quantile(p, degrees_of_freedom);
    }
    return last[2];
}

size_t median_rank(size_t n, double alpha)
{
    double tail = 0;
    double count = (double)n;
    for (size_t rank = 0; rank < n; rank++) {
        double below = (double)rank;
        tail +=
            exp(lgamma(count + 1) - lgamma(below + 1) - lgamma(count - below + 1) - count * M_LN2);
        if (2 * tail > alpha)
            return rank;
    }
    return 0;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

number_list sorted_finite(struct pool *pool, number_list samples)
{
    number_list finite = {0};
    EACH(sample, samples)
        if (isfinite(*sample))
            PUSH(pool, finite, *sample);
    if (finite.count)
        qsort(finite.items, finite.count, sizeof *finite.items, ascending);
    return finite;
}

/*
 * A quantile of the t statistic of skewed samples, to first order in its Cornish-Fisher expansion.
 * That term grows with t squared, so it is capped at t itself.
 */
static double skewed_quantile(double t, double skewness, double count)
{
    double shift = skewness / (6 * sqrt(count)) * (1 + 2 * t * t);
    return t - copysign(fmin(fabs(shift), fabs(t)), shift);
}

double mean_of(number_list samples)
{
    double sum = 0;
    double count = 0;
    EACH(sample, samples) {
        sum += isfinite(*sample) ? *sample : 0;
        count += isfinite(*sample) != 0;
    }
    return count ? sum / count : NAN;
}

struct estimate estimate_mean(number_list samples, double alpha)
{
    SCOPED_POOL(pool);
    number_list finite = sorted_finite(pool, samples);
    struct estimate estimate = {NAN, NAN, NAN, samples};
    double count = (double)finite.count;
    double squares = 0;
    double cubes = 0;
    estimate.value = mean_of(finite);
    if (finite.count < 2)
        return estimate;
    EACH(sample, finite) {
        squares += pow(*sample - estimate.value, 2);
        cubes += pow(*sample - estimate.value, 3);
    }
    double deviation = sqrt(squares / (count - 1));
    double skewness = deviation > 0 ? cubes / count / pow(deviation, 3) : 0;
    double error = deviation / sqrt(count);
    double t = student_quantile(1 - alpha / 2, count - 1);
    estimate.low = estimate.value - error * fmax(t, skewed_quantile(t, skewness, count));
    estimate.high = estimate.value - error * fmin(-t, skewed_quantile(-t, skewness, count));
    return estimate;
}

struct estimate estimate_mean_anytime(number_list samples, double alpha, double typical_count)
{
    struct estimate estimate = estimate_mean(samples, alpha);
    double squares = 0;
    double count = 0;
    EACH(sample, samples) {
        squares += isfinite(*sample) ? pow(*sample - estimate.value, 2) : 0;
        count += isfinite(*sample) != 0;
    }
    if (count < 2)
        return estimate;
    double radius = sequential_radius(sqrt(squares / (count - 1)), count, alpha, typical_count);
    estimate.low = fmin(estimate.low, estimate.value - radius);
    estimate.high = fmax(estimate.high, estimate.value + radius);
    return estimate;
}

struct estimate estimate_median(number_list samples, double alpha)
{
    SCOPED_POOL(pool);
    number_list finite = sorted_finite(pool, samples);
    struct estimate estimate = {NAN, NAN, NAN, samples};
    size_t count = finite.count;
    if (count == 0)
        return estimate;
    size_t rank = median_rank(count, alpha);
    if (rank > 0) {
        estimate.low = finite.items[rank - 1];
        estimate.high = finite.items[count - rank];
    } else if (count > 1) {
        estimate = estimate_mean(samples, alpha);
        estimate.low = fmin(estimate.low, finite.items[0]);
        estimate.high = fmax(estimate.high, finite.items[count - 1]);
    }
    estimate.value = (finite.items[(count - 1) / 2] + finite.items[count / 2]) / 2;
    return estimate;
}

struct estimate estimate_ratio(number_list samples, double alpha)
{
    SCOPED_POOL(pool);
    number_list logarithms = {0};
    EACH(sample, samples)
        PUSH(pool, logarithms, log(*sample));
    struct estimate estimate = estimate_median(logarithms, alpha);
    return (struct estimate){exp(estimate.value), exp(estimate.low), exp(estimate.high), samples};
}

/*
 * The scale-invariant mixture martingale of Wang and Ramdas, "Anytime-valid t-tests and confidence
 * sequences for Gaussian means with unknown variance", solved for the mean.
 */
double sequential_radius(double deviation, double count, double alpha, double typical_count)
{
    double precision = typical_count / 12;
    double weight = count + precision;
    double kept = pow(alpha * alpha * precision / weight, 1 / count);
    if (count < 2 || !(kept * weight > precision))
        return INFINITY;
    return deviation *
           sqrt((count - 1) / count * (1 - kept) * weight / (kept * weight - precision));
}

struct estimate estimate_within(struct estimate estimate, double least, double most)
{
    if (estimate.low < least)
        estimate.low = least;
    if (estimate.high > most)
        estimate.high = most;
    return estimate;
}

double histogram_quantile(number_list counts, double fraction, double (*edge)(size_t bucket))
{
    double wanted = 0;
    EACH(count, counts)
        wanted += *count * fraction;
    for (size_t bucket = 0; bucket < counts.count; bucket++) {
        double count = counts.items[bucket];
        if (count > 0 && count >= wanted)
            return edge(bucket) + (edge(bucket + 1) - edge(bucket)) * wanted / count;
        wanted -= count;
    }
    return NAN;
}

double sampling_error(double sum_of_squares, double one_in)
{
    return sqrt(sum_of_squares * one_in * (one_in - 1));
}
