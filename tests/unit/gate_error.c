/* The gate's policy on errors, and the verdict over all checks. */
#include "gate_model.h"
#include "support.h"

#include "gate/evidence.h"
#include "report/gate_wording.h"
#include "result/fields.h"

#define ROUNDS 6
#define PROCESSES 4

static void add_error(struct gate_model *model, int side, const char *metric, double wape,
                      double share)
{
    struct variant_result *variant = &model->scenario.variants.items[side];
    struct metric_error *error =
        ADD_BLANK(model->pool, variant->errors[SCOPE_PROCESS], metric_error_shape);
    error->metric = metric;
    PUSH(model->pool, variant->bills, metric);
    for (int round = 0; round < ROUNDS; round++) {
        PUSH(model->pool, error->scores[SCORE_WAPE].samples, wape + 0.001 * round * side);
        PUSH(model->pool, error->scores[SCORE_SHARE].samples, share + 0.001 * round * side);
    }
}

/* The base is a sampler whose counter is thirty times too large. Both sides bill time alike. */
static struct gate_model *with_errors(struct pool *pool, double wape, double share, double billed)
{
    struct gate_model *model = gate_model_new(pool, 1);
    struct scenario_result *scenario = &model->scenario;
    gate_model_run(model);
    model->policy.compares_error = scenario->informative = true;
    PUSH(pool, scenario->metrics, TIME_METRIC);
    PUSH(pool, scenario->metrics, "cycles");
    add_error(model, BASE, TIME_METRIC, 0.1, 0.05);
    add_error(model, CANDIDATE, TIME_METRIC, 0.1, 0.05);
    add_error(model, BASE, "cycles", 30, 0.6);
    add_error(model, CANDIDATE, "cycles", wape, share);
    EXTEND(pool, scenario->rounds, ROUNDS);
    for (int i = 0; i < ROUNDS * PROCESSES; i++) {
        struct process_row *row = ADD(pool, scenario->processes);
        PUSH(pool, row->attributed, (struct values){2, {1, 1}});
        PUSH(pool, row->attributed, (struct values){2, {1, billed}});
    }
    return model;
}

static const char *summary_of(struct gate_model *model)
{
    struct result result = {.scenarios = {&model->scenario, 1, 0}, .gate = {.base = "base"}};
    result.gate.checks = policy_checks(model->pool, &model->policy, &model->scenario);
    result.gate.verdict = policy_verdict(result.gate.checks);
    word_gate(model->pool, &result);
    return pool_printf(model->pool, "%s: %s", result.gate.verdict, result.gate.summary);
}

Test(gate_error, rounds_that_each_side_had_alone_do_not_add_up_to_enough)
{
    SCOPED_POOL(pool);
    struct gate_model *model = with_errors(pool, 30, 0.6, 1);
    model->scenario.rounds.count = 4;
    EACH(variant, model->scenario.variants)
        EACH(error, variant->errors[SCOPE_PROCESS])
            error->scores[SCORE_WAPE].samples.count = error->scores[SCORE_SHARE].samples.count = 2;

    size_t doubted = 0;
    check_list checks = policy_checks(pool, &model->policy, &model->scenario);
    EACH(check, checks)
        doubted += check->cause && !strcmp(check->cause, CAUSE_FEW_ROUNDS);
    cr_expect_eq(doubted, 4);
}

Test(gate_error, a_counter_that_is_billed_to_nobody_fails_though_its_wape_improves)
{
    SCOPED_POOL(pool);
    struct gate_model *model = with_errors(pool, 1, 1, 0);
    EXPECT_HAS(summary_of(model),
               "regression: the base bills cycles, and the candidate bills none");
    PUSH(pool, model->policy.accepted, "cycles");
    EXPECT_HAS(summary_of(model), "pass: the candidate costs");
}

Test(gate_error, a_counter_has_a_check_of_share_against_the_error_margin)
{
    SCOPED_POOL(pool);
    struct gate_model *model = with_errors(pool, 1, 0.8, 1);
    EXPECT_HAS(summary_of(model), "regression: its share in cycles is worse by 20.");
    EXPECT_HAS(summary_of(model), "improved (wape in cycles by 2900 points");
    model->policy.error_margin = 0.25;
    EXPECT_HAS(summary_of(model), "pass: ");
}

Test(gate_error, totals_that_only_the_base_has_fail_unless_that_is_accepted)
{
    SCOPED_POOL(pool);
    struct gate_model *model = with_errors(pool, 30, 0.6, 1);
    model->scenario.variants.items[CANDIDATE].bills.count = 0;
    EXPECT_HAS(summary_of(model),
               "regression: the base's totals can be read and the candidate's cannot");
    model->policy.compares_error = false;
    EXPECT_HAS(summary_of(model), "regression: ");
    PUSH(pool, model->policy.accepted, ACCEPT_TOTALS);
    EXPECT_HAS(summary_of(model), "pass: ");
    EXPECT_HAS(summary_of(model), "which was accepted");
}

Test(gate_error, suspect_truth_never_passes)
{
    SCOPED_POOL(pool);
    struct gate_model *model = with_errors(pool, 30, 0.6, 1);
    model->scenario.truth.suspect = true;
    EXPECT_HAS(summary_of(model), "inconclusive: wape could not be resolved: truth is suspect");
}

Test(verdict, an_unresolved_error_check_leaves_the_decision_to_cost)
{
    struct check checks[] = {{.verdict = VERDICT_PASS},
                             {.verdict = VERDICT_INCONCLUSIVE, .advisory = true}};
    cr_expect_str_eq(policy_verdict((check_list){checks, 2, 0}), VERDICT_PASS);
    checks[1].verdict = VERDICT_REGRESSION;
    cr_expect_str_eq(policy_verdict((check_list){checks, 2, 0}), VERDICT_REGRESSION);
    checks[1] = (struct check){.verdict = VERDICT_INCONCLUSIVE};
    cr_expect_str_eq(policy_verdict((check_list){checks, 2, 0}), VERDICT_INCONCLUSIVE);
    cr_expect_str_eq(policy_verdict((check_list){0}), VERDICT_INCONCLUSIVE);
}

Test(verdict, a_minimum_is_broken_from_below_and_a_missing_interval_decides_nothing)
{
    struct check check = {.limit = 0.9, .at_least = true};
    struct evidence low = evidence_of(NUMBERS(0.5, 0.51, 0.49, 0.5, 0.5), SAMPLING_FEW);
    struct evidence single = evidence_of(NUMBERS(0.99), SAMPLING_FEW);
    evidence_judge(&low, 0.01, &check);
    cr_expect_str_eq(check.verdict, VERDICT_REGRESSION);
    evidence_judge(&single, 0.01, &check);
    cr_expect_str_eq(check.verdict, VERDICT_INCONCLUSIVE);
}
