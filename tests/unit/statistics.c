#include "support.h"

#include "analysis/order.h"
#include "analysis/statistics.h"
#include "base/random.h"

Test(statistics, student_quantiles_match_the_published_table)
{
    /*
     * Degrees of freedom, probability, t: the NIST/SEMATECH e-Handbook's table, section
     * 1.3.6.7.2.
     */
    static const double table[][3] = {{1, 0.975, 12.706}, {2, 0.975, 4.303},  {5, 0.975, 2.571},
                                      {10, 0.95, 1.812},  {30, 0.975, 2.042}, {100, 0.975, 1.984},
                                      {2, 0.999, 22.327}, {10, 0.995, 3.169}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        EXPECT_NEAR(student_quantile(table[i][1], table[i][0]), table[i][2], 0.0006);
    EXPECT_NEAR(student_quantile(0.025, 9999), -1.960, 0.0006);
}

Test(statistics, median_ranks_match_the_sign_test_table)
{
    static const size_t table[][2] = {{5, 0},  {6, 1},   {9, 2},   {12, 3},
                                      {20, 6}, {50, 18}, {100, 40}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        EXPECT_EQUAL(median_rank(table[i][0], 0.05), table[i][1]);
}

Test(statistics, the_mean_of_symmetric_samples_has_students_interval)
{
    /* s = sqrt(2.5), so the half-width is 2.776 * sqrt(2.5 / 5). */
    struct estimate estimate = estimate_mean(NUMBERS(1, 2, NAN, 3, 4, 5), ALPHA_95);
    EXPECT_EQUAL(estimate.value, 3);
    EXPECT_NEAR(estimate.low, 3 - 1.963, 0.001);
    EXPECT_NEAR(estimate.high, 3 + 1.963, 0.001);
}

Test(statistics, one_round_gives_a_value_and_no_interval)
{
    estimator *const estimators[] = {estimate_mean, estimate_median, estimate_ratio};
    for (size_t i = 0; i < COUNT_OF(estimators); i++) {
        struct estimate estimate = estimators[i](NUMBERS(7), ALPHA_95);
        EXPECT_EQUAL(estimate.value, 7);
        cr_expect(isnan(estimate.low) && isnan(estimate.high));
        cr_expect(isnan(estimators[i]((number_list){0}, ALPHA_95).value));
    }
}

Test(statistics, estimates_scale_with_their_samples_and_lie_within_their_intervals)
{
    estimator *const estimators[] = {estimate_mean, estimate_median, estimate_ratio};
    uint64_t random = 11;
    for (size_t trial = 0; trial < 600; trial++) {
        double samples[40];
        double tripled_backwards[40];
        size_t count = 2 + random_below(&random, 39);
        for (size_t i = 0; i < count; i++)
            tripled_backwards[count - 1 - i] = 3 * (samples[i] = exp(random_normal(&random)));
        struct estimate plain = estimators[trial % 3]((number_list){samples, count, 0}, ALPHA_95);
        struct estimate tripled =
            estimators[trial % 3]((number_list){tripled_backwards, count, 0}, ALPHA_95);
        struct estimate strict = estimators[trial % 3]((number_list){samples, count, 0}, 0.01);
        cr_expect(plain.low <= plain.value && plain.value <= plain.high);
        cr_expect(strict.high >= plain.value && strict.low <= plain.value);
        EXPECT_NEAR(tripled.high / plain.high, 3, 1e-6);
    }
}

/*
 * Each has a median of 1. Outliers slow a slot to twice or half, as stolen time does to
 * either side.
 */
static double noise(uint64_t *random, double spread, double outlier_chance)
{
    double outlier =
        random_unit(random) < outlier_chance ? exp2(random_below(random, 2) ? 1 : -1) : 1;
    return exp(spread * random_normal(random)) * outlier;
}

static double drift(size_t round, size_t rounds)
{
    return 1 + 0.2 * ((double)round / (double)(rounds - 1) - 0.5);
}

static double cost_block(uint64_t *random, size_t round, size_t rounds)
{
    return drift(round, rounds) * noise(random, 0.06, 0.1);
}

/*
 * One slot in twenty is three times as slow, and none is faster; that moves the median to
 * 1.0040.
 */
static double disturbed_block(uint64_t *random, size_t round, size_t rounds)
{
    (void)round, (void)rounds;
    return noise(random, 0.06, 0) * (random_unit(random) < 0.05 ? 3 : 1) / 1.0040;
}

/* A mean of 1: a skewed error that drifts, and is half as large again in one round of twenty. */
static double error_round(uint64_t *random, size_t round, size_t rounds)
{
    return drift(round, rounds) * noise(random, 0.4, 0) / exp(0.4 * 0.4 / 2) *
           (random_unit(random) < 0.05 ? 1.5 : 1) / 1.025;
}

static double coverage(estimator *estimate_of, double (*draw)(uint64_t *, size_t, size_t),
                       size_t rounds)
{
    enum { TRIALS = 3000 };
    uint64_t random = rounds;
    double covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double samples[60];
        for (size_t round = 0; round < rounds; round++)
            samples[round] = draw(&random, round, rounds);
        struct estimate estimate = estimate_of((number_list){samples, rounds, 0}, ALPHA_95);
        covered += estimate.low <= 1 && 1 <= estimate.high;
    }
    return covered / TRIALS;
}

Test(statistics, intervals_cover_93_percent_under_drift_skew_and_outliers)
{
    static const size_t counts[] = {2, 3, 4, 5, 6, 8, 12, 18, 30, 60};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        double found[] = {coverage(estimate_ratio, cost_block, counts[i]),
                          coverage(estimate_ratio, disturbed_block, counts[i]),
                          coverage(estimate_median, disturbed_block, counts[i]),
                          coverage(estimate_mean, error_round, counts[i])};
        cr_log_info("%zu rounds: %.3f %.3f %.3f %.3f", counts[i], found[0], found[1], found[2],
                    found[3]);
        for (size_t kind = 0; kind < COUNT_OF(found); kind++)
            cr_expect(found[kind] >= 0.93, "case %zu with %zu rounds covers %.3f", kind, counts[i],
                      found[kind]);
    }
}

Test(statistics, a_confidence_sequence_holds_however_often_it_is_looked_at)
{
    enum { TRIALS = 1000, SAMPLES = 300 };
    uint64_t random = 3;
    double ever_missed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double sum = 0;
        double squares = 0;
        bool missed = false;
        for (int count = 1; count <= SAMPLES && !missed; count++) {
            double sample = random_normal(&random);
            sum += sample;
            squares += sample * sample;
            double deviation = sqrt((squares - sum * sum / count) / (count - 1));
            missed = fabs(sum / count) > sequential_radius(deviation, count, ALPHA_95, 100);
        }
        ever_missed += missed;
    }
    cr_expect(ever_missed <= ALPHA_95 * TRIALS && ever_missed >= 0.2 * ALPHA_95 * TRIALS, "%g",
              ever_missed);
    /* At n = 100 and c = 100/12 the martingale reaches 20 where t is 3.1. */
    EXPECT_NEAR(sequential_radius(1, 100, ALPHA_95, 100), 0.31, 0.005);
    cr_expect(isinf(sequential_radius(1, 2, ALPHA_95, 100)));
}

Test(order, each_variant_takes_each_position_equally_often)
{
    SCOPED_POOL(pool);
    for (size_t count = 1; count <= 7; count++) {
        struct order order = order_new(pool, count, count);
        size_t rounds = order_balanced_blocks(20, count);
        size_t taken[7][7] = {0};
        for (size_t round = 0; round < rounds; round++) {
            unsigned int present = 0;
            for (size_t position = 0; position < count; position++) {
                size_t variant = order_at(&order, round, position);
                taken[variant][position]++;
                present |= 1U << variant;
            }
            cr_expect_eq(present, (1U << count) - 1);
        }
        for (size_t cell = 0; cell < count * count; cell++)
            cr_expect_eq(taken[cell / count][cell % count], rounds / count);
    }
}

static double unit_edge(size_t bucket)
{
    return (double)bucket;
}

Test(statistics, a_histograms_quantile_is_interpolated_within_its_bucket)
{
    EXPECT_EQUAL(histogram_quantile(NUMBERS(0, 10, 0, 30), 0.5, unit_edge), 3 + 10.0 / 30);
    cr_expect(isnan(histogram_quantile(NUMBERS(0, 0), 0.5, unit_edge)));
}
