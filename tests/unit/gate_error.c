/* The gate's policy on errors, and what it says of them. */
#include "gate_model.h"
#include "support.h"

#include "base/clock.h"
#include "base/random.h"
#include "result/fields.h"

#include <stdlib.h>

#define PROCESSES 4
enum { TIME, CYCLES, METRICS };

/* One side's errors in one metric. */
struct errors {
    double wape;
    double share;
    double bias;
};

struct rounds {
    struct gate_model *model;
    struct errors of[SIDES][METRICS];
    double idle_share[SIDES];
    double thread_share[SIDES];
    double billed[SIDES][METRICS]; /* to each process */
    double noise;                  /* of each error, from round to round */
    double busy_cpus;              /* that the workload keeps, of two */
};

static struct rounds alike(struct pool *pool, uint64_t seed)
{
    struct rounds rounds = {
        .model = gate_model_new(pool, seed), .billed = {{1, 1}, {1, 1}}, .noise = 0.001};
    struct scenario_result *scenario = &rounds.model->scenario;
    rounds.model->policy.demands.by_work = rounds.model->policy.compares_error = true;
    gate_model_count(rounds.model, 500, 30);
    PUSH(pool, scenario->metrics, TIME_METRIC);
    PUSH(pool, scenario->metrics, "cycles");
    for (int side = 0; side < SIDES; side++) {
        struct variant_result *variant = &scenario->variants.items[side];
        for (int metric = 0; metric < METRICS; metric++) {
            rounds.of[side][metric] = (struct errors){0.1, 0.05, -0.02};
            ADD_BLANK(pool, variant->errors[SCOPE_PROCESS], metric_error_shape)->metric =
                scenario->metrics.items[metric];
            PUSH(pool, variant->bills, scenario->metrics.items[metric]);
        }
    }
    return rounds;
}

static void add_sample(struct rounds *rounds, struct estimate *estimate, double mean)
{
    PUSH(rounds->model->pool, estimate->samples,
         mean + rounds->noise * random_normal(&rounds->model->random));
    estimate->value = mean;
}

static bool take_round(void *context, struct error *err)
{
    struct rounds *rounds = context;
    struct gate_model *model = rounds->model;
    (void)err;
    for (int side = 0; side < SIDES; side++) {
        struct variant_result *variant = &model->scenario.variants.items[side];
        add_sample(rounds, &variant->idle_share, rounds->idle_share[side]);
        add_sample(rounds, &variant->thread_share, rounds->thread_share[side]);
        for (int metric = 0; metric < METRICS; metric++) {
            struct estimate *scores = variant->errors[SCOPE_PROCESS].items[metric].scores;
            add_sample(rounds, &scores[SCORE_WAPE], rounds->of[side][metric].wape);
            add_sample(rounds, &scores[SCORE_SHARE], rounds->of[side][metric].share);
            add_sample(rounds, &scores[SCORE_BIAS], rounds->of[side][metric].bias);
        }
    }

    struct round_result *round = ADD(model->pool, model->scenario.rounds);
    round->wall_ns = SECOND_NS;
    round->cpu_ns = rounds->busy_cpus * SECOND_NS;
    for (int i = 0; i < PROCESSES; i++) {
        struct process_row *row = ADD(model->pool, model->scenario.processes);
        row->comm = i ? "web" : "cron";
        row->truth = (struct values){2, {1, 1}};
        for (int side = 0; side < SIDES; side++)
            PUSH(
                model->pool, row->attributed,
                (struct values){
                    2, {rounds->billed[side][TIME] * (i ? 1 : 0.5), rounds->billed[side][CYCLES]}});
    }
    model->now_ns += SECOND_NS;
    return true;
}

static const char *after(struct rounds *rounds, uint64_t seconds)
{
    gate_model_loop(rounds->model, PASS_ACCURACY, take_round, rounds, 3, seconds * SECOND_NS);
    return gate_model_says(rounds->model);
}

Test(simulated_gate, twice_the_margin_in_error_passes_at_no_time_limit)
{
    const char *asked = getenv("SIMULATED_GATES");
    int count = asked ? (int)strtol(asked, NULL, 10) : 100;
    for (uint64_t seconds = 2; seconds <= 54; seconds *= 3) {
        int passes = 0;
        for (int seed = 1; seed <= count; seed++) {
            SCOPED_POOL(pool);
            struct rounds rounds = alike(pool, (uint64_t)seed);
            rounds.noise = 0.002 * pow(100, random_unit(&rounds.model->random));
            rounds.of[CANDIDATE][TIME].share += 0.10;
            after(&rounds, seconds);
            passes += gate_model_verdict(rounds.model) == VERDICT_PASS;
        }
        cr_log_info("margin 5 points, 10 points more error, %d s: pass in %d of %d", (int)seconds,
                    passes, count);
        cr_expect_lt(100 * passes, count);
    }
}

Test(gate_error, errors_that_are_alike_pass_and_two_rounds_prove_nothing)
{
    SCOPED_POOL(pool);
    struct rounds rounds = alike(pool, 1);
    EXPECT_HAS(after(&rounds, 20),
               "pass: the candidate is no dearer by work (margin 5%), and its errors hold.");
    rounds = alike(pool, 1);
    EXPECT_HAS(after(&rounds, 3), "inconclusive: its errors are not known: too few rounds");
}

static struct rounds on_busy_host(struct pool *pool, double busy_cpus, double background_fraction)
{
    struct rounds rounds = alike(pool, 1);
    rounds.busy_cpus = busy_cpus;
    rounds.model->scenario.conditions.background_fraction = background_fraction;
    rounds.model->scenario.conditions.stolen_fraction = 0;
    return rounds;
}

Test(gate_error, idle_share_is_not_proven_where_other_processes_took_the_idle_time)
{
    SCOPED_POOL(pool);
    struct rounds crowded = on_busy_host(pool, 1.3, 0.34);
    EXPECT_HAS(after(&crowded, 20), "other processes left the CPUs no idle time");
    EXPECT_VERDICT(crowded.model, VERDICT_INCONCLUSIVE);

    struct rounds with_room = on_busy_host(pool, 1.3, 0.2);
    after(&with_room, 20);
    EXPECT_VERDICT(with_room.model, VERDICT_PASS);

    struct rounds filled_by_the_workload = on_busy_host(pool, 1.98, 0.01);
    after(&filled_by_the_workload, 20);
    EXPECT_VERDICT(filled_by_the_workload.model, VERDICT_PASS);
}

Test(gate_error, a_noisy_error_is_not_left_to_the_cost)
{
    SCOPED_POOL(pool);
    struct rounds rounds = alike(pool, 1);
    rounds.noise = 0.2;
    EXPECT_HAS(after(&rounds, 10), "to do: raise --time-limit");
    EXPECT_VERDICT(rounds.model, VERDICT_INCONCLUSIVE);
}

Test(gate_error, a_base_that_is_far_wrong_excuses_a_difference_but_not_billing_nothing)
{
    for (int billed = 0; billed <= 1; billed++) {
        SCOPED_POOL(pool);
        struct rounds rounds = alike(pool, 1);
        rounds.of[BASE][TIME].share = 0.6;
        rounds.of[CANDIDATE][TIME].share = 0.9;
        rounds.billed[CANDIDATE][CYCLES] = billed;
        const char *said = after(&rounds, 20);
        EXPECT_HAS(said, "excused: the base's own share error is over 20%: share");
        EXPECT_HAS(said, billed
                             ? "pass: "
                             : "regression: the base bills cycles, and the candidate bills none");
        PUSH(pool, rounds.model->policy.demands.accepted, "cycles");
        EXPECT_VERDICT(rounds.model, VERDICT_PASS);
    }
}

Test(gate_error, each_kind_is_said_in_plain_words)
{
    const struct {
        int metric;
        struct errors errors;
        double idle_share;
        double thread_share;
        const char *said;
    } cases[] = {
        {TIME, {0.999, 0.05, -0.999}, 0, 0, "it bills a thousandth of the true time."},
        {TIME, {999, 0.05, 999}, 0, 0, "it bills 1000 times the true time"},
        {TIME, {0.2, 0.05, -0.118}, 0, 0, "it bills 10% less time than the base"},
        {TIME, {0.12, 0.07, -0.04}, 0, 0.02, "it bills threads in place of processes"},
        {TIME,
         {0.1, 0.3, -0.02},
         0,
         0,
         "30% of the time goes to the wrong process, against the base's 5%; web is over-billed, "
         "and cron under-billed"},
        {CYCLES, {0.1, 0.3, -0.02}, 0, 0, "30% of the cycles goes to the wrong process"},
        {TIME, {0.1, 0.05, -0.02}, 0.4, 0, "40% of what it bills goes to the idle task"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_POOL(pool);
        struct rounds rounds = alike(pool, 1);
        rounds.of[CANDIDATE][cases[i].metric] = cases[i].errors;
        rounds.idle_share[CANDIDATE] = cases[i].idle_share;
        rounds.thread_share[CANDIDATE] = cases[i].thread_share;
        EXPECT_HAS(after(&rounds, 20), pool_printf(pool, "regression: %s", cases[i].said));
    }
}

Test(gate_error, a_gain_is_given_beside_a_loss_and_the_margin_decides)
{
    SCOPED_POOL(pool);
    struct rounds rounds = alike(pool, 1);
    rounds.of[BASE][CYCLES].share = 0.4;
    rounds.of[CANDIDATE][TIME].share = 0.25;
    EXPECT_HAS(after(&rounds, 20),
               "gains: only 5% of the cycles goes to the wrong process, against the base's 40%");
    EXPECT_VERDICT(rounds.model, VERDICT_REGRESSION);
    rounds.model->policy.demands.error_margin = 0.25;
    EXPECT_VERDICT(rounds.model, VERDICT_PASS);
}

Test(gate_error, two_sides_that_bill_nothing_never_pass_even_if_they_are_the_same)
{
    SCOPED_POOL(pool);
    struct rounds rounds = alike(pool, 1);
    rounds.model->policy.identical = true;
    rounds.billed[BASE][TIME] = rounds.billed[CANDIDATE][TIME] = 0;
    EXPECT_HAS(after(&rounds, 20), "inconclusive: neither side bills any time");
}

Test(gate_error, more_than_the_cpus_had_fails_unless_the_base_does_it_too)
{
    SCOPED_POOL(pool);
    struct rounds rounds = alike(pool, 1);
    struct variant_result *variants = rounds.model->scenario.variants.items;
    variants[BASE].peak_billing = 0.1;
    variants[CANDIDATE].peak_billing = 3;
    EXPECT_HAS(after(&rounds, 20), "regression: it bills more time than the CPUs had");
    variants[BASE].peak_billing = 2;
    EXPECT_HAS(after(&rounds, 20), "pass: ");
}

Test(gate_error, totals_that_only_the_base_has_fail_unless_that_is_accepted)
{
    SCOPED_POOL(pool);
    struct gate_model *model = alike(pool, 1).model;
    model->scenario.variants.items[CANDIDATE].bills.count = 0;
    EXPECT_HAS(gate_model_says(model),
               "regression: the base's totals can be read and the candidate's cannot");
    model->policy.compares_error = false;
    EXPECT_VERDICT(model, VERDICT_REGRESSION);
    PUSH(pool, model->policy.demands.accepted, ACCEPT_TOTALS);
    EXPECT_HAS(gate_model_says(model), "error was not compared.");
    EXPECT_HAS(gate_model_says(model), "excused: accepted: totals");
    EXPECT_VERDICT(model, VERDICT_PASS);
}

Test(gate_error, suspect_truth_never_passes)
{
    SCOPED_POOL(pool);
    struct rounds rounds = alike(pool, 1);
    rounds.model->scenario.truth.suspect = true;
    after(&rounds, 20);
    EXPECT_VERDICT(rounds.model, VERDICT_INCONCLUSIVE);
    cr_expect_eq(check_named(gate_model_checks(rounds.model), "share")->stopped_by,
                 CAVEAT_SUSPECT_TRUTH);
}

Test(verdict, takes_every_check_met_or_excused_and_one_of_them_met)
{
    struct check checks[] = {{.verdict = VERDICT_PASS}, {.verdict = VERDICT_EXCUSED}};
    cr_expect_eq(policy_verdict((check_list){checks, 2, 0}), VERDICT_PASS);
    cr_expect_eq(policy_verdict((check_list){checks + 1, 1, 0}), VERDICT_INCONCLUSIVE);
    checks[1].verdict = VERDICT_REGRESSION;
    cr_expect_eq(policy_verdict((check_list){checks, 2, 0}), VERDICT_REGRESSION);
    checks[1].verdict = VERDICT_INCONCLUSIVE;
    cr_expect_eq(policy_verdict((check_list){checks, 2, 0}), VERDICT_INCONCLUSIVE);
}
