#include "support.h"

#include "analysis/order.h"
#include "analysis/statistics.h"
#include "analysis/verdict.h"
#include "base/random.h"
#include "base/text.h"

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

static double cost_round(uint64_t *random, size_t round, size_t rounds)
{
    return drift(round, rounds) * noise(random, 0.06, 0.1);
}

/*
 * One slot in twenty is three times as slow, and none is faster; that moves the median to
 * 1.0040.
 */
static double disturbed_round(uint64_t *random, size_t round, size_t rounds)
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
        double found[] = {coverage(estimate_ratio, cost_round, counts[i]),
                          coverage(estimate_ratio, disturbed_round, counts[i]),
                          coverage(estimate_median, disturbed_round, counts[i]),
                          coverage(estimate_mean, error_round, counts[i])};
        cr_log_info("%zu rounds: %.3f %.3f %.3f %.3f", counts[i], found[0], found[1], found[2],
                    found[3]);
        for (size_t kind = 0; kind < COUNT_OF(found); kind++)
            cr_expect(found[kind] >= 0.93, "case %zu with %zu rounds covers %.3f", kind, counts[i],
                      found[kind]);
    }
}

static const char *simulated_gate(uint64_t *random, double true_ratio)
{
    enum { LAST_ROUND = 150 };
    double ratios[LAST_ROUND];
    struct check check = {.limit = 1.05, .verdict = VERDICT_INCONCLUSIVE};
    for (size_t rounds = 1; rounds <= LAST_ROUND && text_equal(check.verdict, VERDICT_INCONCLUSIVE);
         rounds++) {
        ratios[rounds - 1] = true_ratio * noise(random, 0.06, 0.1);
        if (verdict_is_look(rounds, 12) || rounds == LAST_ROUND)
            verdict_judge_costs(&check, (number_list){ratios, rounds, 0}, verdict_alpha(1));
    }
    return check.verdict;
}

static double verdict_rate(double true_ratio, const char *verdict)
{
    uint64_t random = 5;
    double count = 0;
    for (int trial = 0; trial < 1000; trial++)
        count += text_equal(simulated_gate(&random, true_ratio), verdict);
    return count / 1000;
}

Test(verdict, repeated_looks_do_not_inflate_false_alarms_at_the_margin)
{
    cr_expect_leq(verdict_rate(1.05, VERDICT_REGRESSION), 0.025);
    cr_expect_leq(verdict_rate(1.05, VERDICT_PASS), 0.025);
    cr_expect_geq(verdict_rate(1.00, VERDICT_PASS), 0.99);
    cr_expect_geq(verdict_rate(1.10, VERDICT_REGRESSION), 0.99);
}

Test(verdict, a_cost_that_shows_in_one_round_of_four_does_not_pass)
{
    double ratios[100];
    struct check check = {.limit = 1.05};
    for (size_t round = 0; round < COUNT_OF(ratios); round++)
        ratios[round] = round % 4 ? 1 : 2;
    verdict_judge_costs(&check, (number_list){ratios, COUNT_OF(ratios), 0}, verdict_alpha(1));
    EXPECT_EQUAL(check.high, 1);
    cr_expect_str_eq(check.verdict, VERDICT_INCONCLUSIVE);
}

Test(verdict, an_unresolved_error_check_leaves_the_decision_to_cost)
{
    struct check checks[] = {{.verdict = VERDICT_PASS},
                             {.verdict = VERDICT_INCONCLUSIVE, .advisory = true}};
    cr_expect_str_eq(verdict_overall((check_list){checks, 2, 0}), VERDICT_PASS);
    checks[1].verdict = VERDICT_REGRESSION;
    cr_expect_str_eq(verdict_overall((check_list){checks, 2, 0}), VERDICT_REGRESSION);
    checks[1] = (struct check){.verdict = VERDICT_INCONCLUSIVE};
    cr_expect_str_eq(verdict_overall((check_list){checks, 2, 0}), VERDICT_INCONCLUSIVE);
    cr_expect_str_eq(verdict_overall((check_list){0}), VERDICT_INCONCLUSIVE);
}

Test(verdict, a_minimum_is_broken_from_below_and_a_missing_interval_decides_nothing)
{
    struct check check = {.limit = 0.9, .at_least = true};
    verdict_judge(&check, (struct estimate){0.5, 0.4, 0.6, {0}});
    cr_expect_str_eq(check.verdict, VERDICT_REGRESSION);
    verdict_judge(&check, EXACTLY(0.99));
    cr_expect_str_eq(check.verdict, VERDICT_INCONCLUSIVE);
}

Test(order, each_variant_takes_each_position_equally_often)
{
    SCOPED_POOL(pool);
    for (size_t count = 1; count <= 7; count++) {
        struct order order = order_new(pool, count, count);
        size_t rounds = order_balanced_rounds(20, count);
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
