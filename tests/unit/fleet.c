/* Steps, in seeded simulations of hosts that drift. `make bench-history` prints the figures. */
#include "support.h"

#include "base/random.h"
#include "base/text.h"
#include "fleet/steps.h"
#include "result/fields.h"

#include <time.h>

#define FIRST_NIGHT_S 1893463200
/* A host's speed wanders by this much, and each cost by a little more of its own. */
#define DRIFT 0.15
#define DRIFT_MEMORY 0.8
#define OWN_NOISE 0.012
/* On such a part of the nights, one variant or all of them are 10% to 60% dearer. */
#define OUTLIER_ODDS 0.05

enum { EMPTY, PROBE, SAMPLED, EXACT, ADAPTIVE, VARIANTS };

static const struct {
    const char *name;
    double cost_ns;
    double share;
    double share_noise; /* of its logarithm */
} variants[VARIANTS] = {{"empty", 90, 0, 0},
                        {"probe", 1300, 0.04, 0.1},
                        {"sampled:100", 200, 0.4, 0.25},
                        {"exact", 650, 1e-5, 1},
                        {"adaptive", 170, 0.004, 0.5}};

struct change {
    int night; /* 0 for none */
    int variant;
    double factor;
};

static struct estimate near_to(double value, double part)
{
    return (struct estimate){.value = value, .low = value * (1 - part), .high = value * (1 + part)};
}

static void add_errors(struct pool *pool, uint64_t *random, struct variant_result *variant,
                       int kind)
{
    static const char *const metrics[] = {TIME_METRIC, "cycles", "instructions", "cache-misses"};
    for (size_t metric = 0; kind != EMPTY && metric < COUNT_OF(metrics); metric++) {
        struct metric_error *error = ADD(pool, variant->errors[SCOPE_PROCESS]);
        error->metric = metrics[metric];
        for (int score = 0; score < SCORE_COUNT; score++)
            error->scores[score] = near_to(
                variants[kind].share * exp(variants[kind].share_noise * random_normal(random)),
                variants[kind].share_noise);
    }
}

static void add_night(struct fleet *fleet, uint64_t *random, int night, double speed,
                      struct change change)
{
    SCOPED_POOL(pool);
    struct result result;
    struct error err;
    char started[32];
    time_t time = FIRST_NIGHT_S + (time_t)DAY_S * night;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&time));
    shape_blank(&result_shape, &result);
    result.started = started;
    result.complete = true;
    struct scenario_result *scenario = shape_blank(&scenario_shape, ADD(pool, result.scenarios));
    scenario->name = "mixed";

    size_t unlucky =
        random_unit(random) < OUTLIER_ODDS ? random_below(random, VARIANTS + 1) : SIZE_MAX;
    double outlier = 1.1 + 0.5 * random_unit(random);
    for (int kind = 0; kind < VARIANTS; kind++) {
        struct variant_result *variant = shape_blank(&variant_shape, ADD(pool, scenario->variants));
        double cost_ns = variants[kind].cost_ns * speed * exp(OWN_NOISE * random_normal(random));
        cost_ns *= unlucky == VARIANTS || unlucky == (size_t)kind ? outlier : 1;
        cost_ns *=
            change.night && night >= change.night && kind == change.variant ? change.factor : 1;
        variant->name = variants[kind].name;
        variant->baseline = "probe";
        variant->cost.ns_per_call = near_to(cost_ns, 0.03);
        variant->cost.cpu_fraction =
            near_to(cost_ns * 5e-5 * exp(0.03 * random_normal(random)), 0.08);
        add_errors(pool, random, variant, kind);
    }
    EACH(variant, scenario->variants)
        variant->cost.cost_vs_probe =
            near_to(variant->cost.ns_per_call.value /
                        scenario->variants.items[PROBE].cost.ns_per_call.value,
                    0.025);
    if (!fleet_add(fleet, &result, NULL, &err))
        cr_assert_fail("%s", err.message);
}

static const struct fleet_host *simulate(struct pool *pool, uint64_t seed, int nights,
                                         struct change change)
{
    struct fleet *fleet = fleet_new(pool);
    double wander = random_normal(&seed);
    for (int night = 0; night < nights; night++) {
        wander =
            DRIFT_MEMORY * wander + sqrt(1 - DRIFT_MEMORY * DRIFT_MEMORY) * random_normal(&seed);
        add_night(fleet, &seed, night, exp(DRIFT * wander), change);
    }
    fleet_sort(fleet);
    return fleet->hosts.items;
}

static struct host_verdict judge_on(struct pool *pool, const struct fleet_host *host, int night)
{
    return steps_judge(
        pool, host,
        &(struct judging){.now_s = FIRST_NIGHT_S + DAY_S * night, .ignores_later = true});
}

static bool is_benchmark(void)
{
    return getenv("MANY_TRIALS");
}

/* NULL unless that is the one step, and an alarm. */
static const struct step *found_on(struct pool *pool, const struct fleet_host *host,
                                   struct change change, int night)
{
    step_list steps = judge_on(pool, host, night).steps;
    bool is_right = steps.count == 1 && steps.items->state == STEP_ALARM &&
                    abs((int)steps.items->night - change.night) <= 1 &&
                    text_equal(steps.items->track->variant, variants[change.variant].name);
    return is_right ? steps.items : NULL;
}

Test(fleet, finds_a_step_of_a_tenth_within_three_nights_at_the_right_night)
{
    int trials = is_benchmark() ? 1000 : 100;
    double at_once = 0;
    double found = 0;
    double covered = 0;
    for (int seed = 1; seed <= trials; seed++) {
        SCOPED_POOL(pool);
        struct change change = {20 + seed % 37, SAMPLED + seed % 3, 1.1};
        const struct fleet_host *host = simulate(pool, (uint64_t)seed, change.night + 4, change);
        const struct step *step = found_on(pool, host, change, change.night + 2);
        at_once += step != NULL;
        step = step ? step : found_on(pool, host, change, change.night + 3);
        found += step != NULL;
        covered += step && step->ratio.low <= change.factor && change.factor <= step->ratio.high;
    }
    cr_log_info("found two nights later: %g", at_once / trials);
    cr_log_info("found three nights later: %g", found / trials);
    cr_log_info("its interval holds the true size: %g", covered / found);
    cr_expect_geq(found, 0.95 * trials);
    cr_expect_geq(covered, 0.88 * found);
}

/* Each is judged through 90 nights, after its first 30. A step that alarms again counts once. */
Test(fleet, raises_under_one_false_alarm_a_quarter_on_20_unchanged_hosts)
{
    int alarms = 0;
    int fleets = is_benchmark() ? 8 : 1;
    for (int seed = 1; seed <= 20 * fleets; seed++) {
        SCOPED_POOL(pool);
        const struct fleet_host *host =
            simulate(pool, 1000000 + (uint64_t)seed, 120, (struct change){0});
        for (int night = 30, last = -9; night < 120; night += is_benchmark() ? 1 : 10) {
            SCOPED_POOL(scope);
            struct host_verdict verdict = judge_on(scope, host, night);
            EACH(step, verdict.steps) {
                bool is_new = step->state == STEP_ALARM && (int)step->night > last + 1;
                alarms += is_new;
                last = is_new ? (int)step->night : last;
            }
        }
    }
    cr_log_info("false alarms a quarter: %g", (double)alarms / fleets);
    cr_expect_leq(alarms, fleets);
}

Test(fleet, blames_probe_for_its_own_change_and_not_those_measured_against_it)
{
    for (int seed = 1; seed <= 20; seed++) {
        SCOPED_POOL(pool);
        bool is_dearer = seed % 2;
        struct host_verdict verdict = judge_on(
            pool,
            simulate(pool, (uint64_t)seed, 40, (struct change){30, PROBE, is_dearer ? 1.25 : 0.8}),
            39);
        cr_assert_eq(verdict.steps.count, 1, "seed %d", seed);
        cr_expect_str_eq(verdict.steps.items->track->variant, "probe");
        cr_expect_str_eq(verdict.steps.items->against, "empty");
        cr_expect_eq(verdict.state, is_dearer ? HOST_WORSE : HOST_STEADY);
    }
}

Test(fleet, stops_raising_an_alarm_once_a_step_is_old)
{
    SCOPED_POOL(pool);
    const struct fleet_host *host = simulate(pool, 1, 60, (struct change){20, EXACT, 1.3});
    cr_expect_eq(judge_on(pool, host, 6).state, HOST_TOO_YOUNG);
    cr_expect_eq(judge_on(pool, host, 21).state, HOST_STEADY);
    cr_expect_eq(judge_on(pool, host, 22).state, HOST_WORSE);
    cr_expect_eq(judge_on(pool, host, 20 + RECENT_NIGHTS - 1).state, HOST_WORSE);
    cr_expect_eq(judge_on(pool, host, 20 + RECENT_NIGHTS).steps.items->state, STEP_OLD);
    cr_expect_eq(judge_on(pool, host, 62).state, HOST_STOPPED);
}
