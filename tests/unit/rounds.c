/* Intervals over rounds that are pooled, or that stop when they are narrow enough. */
#include "support.h"

#include "analysis/rounds.h"
#include "base/random.h"
#include "result/fields.h"

enum { TRIALS = 600 };

static struct scenario_result *one_variant(struct pool *pool)
{
    struct scenario_result *scenario =
        shape_blank(&scenario_shape, NEW(pool, struct scenario_result));
    struct variant_result *variant = ADD_BLANK(pool, scenario->variants, variant_shape);
    variant->name = "sampled:100";
    ADD_BLANK(pool, variant->errors[SCOPE_PROCESS], metric_error_shape)->metric = TIME_METRIC;
    PUSH(pool, scenario->metrics, TIME_METRIC);
    return scenario;
}

static struct estimate *share_of(const struct scenario_result *scenario)
{
    return &scenario->variants.items->errors[SCOPE_PROCESS].items->scores[SCORE_SHARE];
}

static void add_round(struct pool *pool, struct scenario_result *scenario, double share)
{
    ADD_BLANK(pool, scenario->rounds, round_shape)->cpu_ns = 1e9;
    PUSH(pool, share_of(scenario)->samples, share);
}

/* Skewed, with a mean of 1. */
static double luck(uint64_t *random, double spread)
{
    return exp(spread * random_normal(random) - spread * spread / 2);
}

static bool covers(const struct scenario_result *scenario, double mean)
{
    return share_of(scenario)->low <= mean && mean <= share_of(scenario)->high;
}

Test(rounds, intervals_that_stop_at_a_precision_cover_93_percent)
{
    static const double spreads[] = {0.1, 0.25, 0.4};
    uint64_t random = 5;
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        double covered = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            SCOPED_POOL(pool);
            struct scenario_result *scenario = one_variant(pool);
            scenario->precision.target = 0.08;
            while (!scenario->precision.reached) {
                add_round(pool, scenario, 0.2 * luck(&random, spreads[i]));
                rounds_summarise(pool, scenario);
            }
            cr_assert_leq(share_of(scenario)->high - share_of(scenario)->low, 0.08);
            covered += covers(scenario, 0.2) / (double)TRIALS;
        }
        cr_log_info("stopped, spread %g: %.3f", spreads[i], covered);
        cr_expect_geq(covered, 0.93, "a spread of %g: %.3f", spreads[i], covered);
    }
}

Test(rounds, no_precision_is_reached_in_a_few_rounds_however_alike)
{
    SCOPED_POOL(pool);
    struct scenario_result *scenario = one_variant(pool);
    scenario->precision.target = 0.05;
    for (int round = 1; round <= LEAST_PRECISE_ROUNDS; round++) {
        add_round(pool, scenario, 0.3);
        rounds_summarise(pool, scenario);
        cr_expect_eq(scenario->precision.reached, round == LEAST_PRECISE_ROUNDS);
    }
}

Test(rounds, a_time_limit_that_comes_before_the_first_look_leaves_an_interval)
{
    SCOPED_POOL(pool);
    struct scenario_result *scenario = one_variant(pool);
    scenario->until_decided = true;
    for (int round = 0; round < 3; round++)
        add_round(pool, scenario, 0.010 + 0.001 * round);
    rounds_summarise(pool, scenario);
    cr_expect_lt(share_of(scenario)->high, 0.02);
}

Test(rounds, a_counter_is_left_out_only_if_some_variant_met_no_event_of_it)
{
    SCOPED_POOL(pool);
    struct scenario_result *scenario = one_variant(pool);
    struct metric_error *error =
        ADD_BLANK(pool, scenario->variants.items->errors[SCOPE_PROCESS], metric_error_shape);
    error->metric = "faults";
    PUSH(pool, scenario->metrics, "faults");
    PUSH(pool, scenario->processes, (struct process_row){.truth = {2, {1e9, 1}}});
    cr_expect_eq(rounds_judged_counters(pool, scenario).count, 0);

    error->scores[SCORE_COVERAGE] = EXACTLY(0);
    cr_expect_eq(rounds_judged_counters(pool, scenario).count, 1);
}

/* Were each phase taken for a sample of its own, this would cover about half of the time. */
Test(rounds, pooled_intervals_cover_93_percent_though_phases_share_their_timelines_luck)
{
    enum { PHASES = 20 };
    static const int counts[] = {2, 3, 5, 10};
    uint64_t random = 6;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        double covered = 0;
        for (int trial = 0; trial < 3 * TRIALS; trial++) {
            SCOPED_POOL(pool);
            struct scenario_result *scenario = one_variant(pool);
            double shared = 0;
            scenario->timeline.count = counts[i];
            scenario->timeline.phases = PHASES;
            for (int round = 0; round < counts[i] * PHASES; round++) {
                shared = round % PHASES ? shared : luck(&random, 0.25);
                add_round(pool, scenario, 0.2 * shared * luck(&random, 0.3));
            }
            rounds_summarise(pool, scenario);
            covered += covers(scenario, 0.2) / (3.0 * TRIALS);
        }
        cr_log_info("%d timelines: %.3f", counts[i], covered);
        cr_expect_geq(covered, 0.93, "%d timelines: %.3f", counts[i], covered);
    }
}
