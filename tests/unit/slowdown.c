#include "made_result.h"
#include "support.h"

#include "analysis/slowdown.h"
#include "base/random.h"
#include "result/fields.h"

struct bench {
    struct pool *pool;
    struct scenario_result *scenario;
    struct variant_result *variant;
    int64_t blocks;
};

static struct bench new_bench(struct pool *pool)
{
    struct scenario_result *scenario = made_result(pool)->scenarios.items;
    return (struct bench){pool, scenario, made_variant(pool, scenario, "probe", 0.01, 0.01), 0};
}

/* A second on each side, with 100,000 switches. */
static void add_turn(struct bench *bench, double progress_with, double progress_without,
                     double cpus)
{
    PUSH(bench->pool, bench->scenario->slowdown_slots,
         (struct slowdown_slot){bench->blocks, "probe", NULL, 2, 1e9, progress_with, 1e5,
                                cpus * 1e9});
    PUSH(bench->pool, bench->scenario->slowdown_slots,
         (struct slowdown_slot){bench->blocks, NULL, "probe", 3, 1e9, progress_without, 1e5,
                                cpus * 1e9});
    PUSH(bench->pool, bench->scenario->slowdown_slots,
         (struct slowdown_slot){bench->blocks++, NULL, "another", 3, 1e9, 1, 1e5, 1e9});
}

static struct measure_result measured(struct pool *pool, bool higher_is_better, double resolution,
                                      const double (*pairs)[2], size_t count)
{
    struct bench bench = new_bench(pool);
    struct measure_result *measure = ADD_BLANK(pool, bench.variant->measures, measure_shape);
    measure->name = "m";
    measure->higher_is_better = higher_is_better;
    for (size_t i = 0; i < count; i++) {
        PUSH(pool, bench.scenario->readings,
             (struct reading_row){(int64_t)i, "probe", "m", pairs[i][0], resolution, NULL});
        PUSH(pool, bench.scenario->readings,
             (struct reading_row){(int64_t)i, NULL, "m", pairs[i][1], resolution, NULL});
    }
    slowdown_summarise(pool, bench.scenario);
    return *measure;
}

Test(slowdown, ns_per_switch_is_the_fraction_in_other_terms)
{
    /* A fifth of each second went to the probe: on one chain of tasks, or on each of two CPUs. */
    static const double cases[][2] = {{0.04, 2000}, {1, 2000}, {2, 4000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_POOL(pool);
        struct bench bench = new_bench(pool);
        add_turn(&bench, 800, 1000, cases[i][0]);
        slowdown_summarise(pool, bench.scenario);
        cr_expect_float_eq(bench.variant->slowdown.fraction.value, 0.25, 1e-12);
        cr_expect_float_eq(bench.variant->slowdown.ns_per_switch.value, cases[i][1], 1e-6);
    }
}

Test(slowdown, noise_is_no_slowdown_and_the_interval_holds)
{
    enum { RUNS = 300, BLOCKS = 40 };
    uint64_t random = 1;
    double covered = 0;
    double sum = 0;
    for (int run = 0; run < RUNS; run++) {
        SCOPED_POOL(pool);
        struct bench bench = new_bench(pool);
        for (int block = 0; block < BLOCKS; block++) {
            double with = exp(0.15 * random_normal(&random));
            add_turn(&bench, with, exp(0.15 * random_normal(&random)), 1);
        }
        slowdown_summarise(pool, bench.scenario);
        struct estimate fraction = bench.variant->slowdown.fraction;
        covered += fraction.low <= 0 && fraction.high >= 0;
        sum += fraction.value;
    }
    cr_expect_geq(covered / RUNS, 0.92);
    cr_expect_lt(fabs(sum / RUNS), 0.007, "a mean of ratios would be 0.023");
}

Test(slowdown, a_cost_that_comes_seldom_counts)
{
    SCOPED_POOL(pool);
    struct bench bench = new_bench(pool);
    for (int block = 0; block < 20; block++)
        add_turn(&bench, block % 5 ? 1000 : 900, 1000, 1);
    slowdown_summarise(pool, bench.scenario);
    cr_expect_float_eq(bench.variant->slowdown.fraction.value, 1000.0 / 980 - 1, 0.002);
}

Test(slowdown, worse_is_a_fall_in_a_rate_and_a_rise_in_a_time)
{
    SCOPED_POOL(pool);
    static const double pairs[][2] = {{80, 100}, {160, 200}};
    cr_expect_float_eq(measured(pool, true, 1e-6, pairs, 2).worse.value, 0.2, 1e-9);
    cr_expect_float_eq(measured(pool, false, 1e-6, pairs, 2).worse.value, -0.2, 1e-9);
    cr_expect_float_eq(measured(pool, true, 1e-6, pairs, 2).without.value, 150, 1e-9);
}

Test(slowdown, coarse_readings_prove_no_more_than_their_step)
{
    SCOPED_POOL(pool);
    static const double printed[][2] = {{0.02, 0.02}, {0.02, 0.02}, {0.02, 0.02}};
    static const double bucketed[][2] = {{71, 71}, {79, 79}, {71, 71}, {71, 71}};
    cr_expect_geq(measured(pool, false, 0.01, printed, COUNT_OF(printed)).worse.high, 0.49);
    cr_expect_geq(measured(pool, false, 1, bucketed, COUNT_OF(bucketed)).worse.high, 0.1);
}

Test(slowdown, a_measure_that_was_ever_zero_has_no_ratio)
{
    SCOPED_POOL(pool);
    static const double pairs[][2] = {{5, 5}, {9, 0}, {5, 5}};
    struct measure_result errors = measured(pool, false, 1, pairs, COUNT_OF(pairs));
    cr_expect(isnan(errors.worse.value));
    cr_expect_float_eq(errors.with.value, 19.0 / 3, 1e-9);
}
