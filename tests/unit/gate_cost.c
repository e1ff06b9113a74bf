/* The gate's policy on cost, run by its own loop on a model of a noisy host. */
#include "gate_model.h"
#include "support.h"

#include "base/text.h"

#include <stdlib.h>

#define EXPECT_VERDICT(checks, verdict) cr_expect_str_eq(policy_verdict(checks), verdict)

/* The benchmark asks for more. */
static int trials(int usual)
{
    const char *asked = getenv("SIMULATED_GATES");
    return asked ? (int)strtol(asked, NULL, 10) : usual;
}

static double verdict_rate(double margin, double dearer, const char *verdict, int count)
{
    double found = 0;
    for (int seed = 1; seed <= count; seed++) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, (uint64_t)seed);
        model->policy.margin = margin;
        model->dearer[SWITCH_PROGRAM] = model->dearer[RARE_PROGRAM] = dearer;
        found += text_equal(policy_verdict(gate_model_run(model)), verdict);
    }
    cr_log_info("margin %g%%, %g%% dearer: %s in %g of %d", 100 * margin, 100 * (dearer - 1),
                verdict, found, count);
    return found / count;
}

Test(simulated_gate, under_one_in_a_hundred_is_a_false_regression_even_at_the_margin)
{
    cr_expect_lt(verdict_rate(0.05, 1.05, VERDICT_REGRESSION, trials(120)), 0.01);
    cr_expect_lt(verdict_rate(0.01, 1, VERDICT_REGRESSION, trials(120)), 0.01);
}

Test(simulated_gate, a_pass_at_the_margin_is_rare)
{
    cr_expect_leq(verdict_rate(0.05, 1.05, VERDICT_PASS, trials(60)), 0.025);
}

Test(simulated_gate, clear_cases_get_their_verdict)
{
    cr_expect_geq(verdict_rate(0.05, 1, VERDICT_PASS, trials(60)), 0.95);
    cr_expect_geq(verdict_rate(0.05, 1.10, VERDICT_REGRESSION, trials(60)), 0.99);
}

Test(gate_cost, a_dearer_minor_program_is_a_regression_though_the_total_passes)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->dearer[RARE_PROGRAM] = 1.4;
    check_list checks = gate_model_run(model);
    cr_expect_str_eq(check_named(checks, "cost of on_softirq")->verdict, VERDICT_REGRESSION);
    /* 100 calls of 200 ns beside 1,400 of 1,500 ns are 0.9% of the whole. */
    EXPECT_NEAR(check_named(checks, "cost")->value, 1.004, 0.03);
}

Test(gate_cost, a_cost_that_only_state_brings_on_is_a_regression)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->dearer_once_aged = 1.5;
    check_list checks = gate_model_run(model);
    cr_expect_str_eq(check_named(checks, "cost, long-lived")->verdict, VERDICT_REGRESSION);
    cr_expect_str_neq(check_named(checks, "cost")->verdict, VERDICT_REGRESSION);
    EXPECT_NEAR(check_named(checks, "cost, long-lived")->value, 1.5, 0.1);
}

Test(gate_cost, it_does_not_pass_before_the_largest_map_could_have_filled)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->scenario.variants.items[CANDIDATE].largest_map_entries = 450000;
    cr_expect_geq(check_named(gate_model_run(model), "cost, long-lived")->calls, 900000);
}

Test(gate_cost, work_that_moves_to_the_reader_counts)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    /* The programs take 2.12 ms in every 10, which is 636 ms between drains. */
    model->reader_ns[CANDIDATE] = 318e6;
    check_list checks = gate_model_run(model);
    EXPECT_VERDICT(checks, VERDICT_REGRESSION);
    EXPECT_NEAR(check_named(checks, "cost")->value, 1.5, 0.1);
}

Test(gate_cost, emulation_and_too_few_calls_never_pass)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    EXPECT_VERDICT(gate_model_run(model), VERDICT_PASS);
    model->policy.emulated = true;
    EXPECT_VERDICT(policy_checks(pool, &model->policy, &model->scenario), VERDICT_INCONCLUSIVE);
    model->policy.emulated = false;
    EACH(slot, model->scenario.slots)
        slot->too_few_calls = true;
    EXPECT_VERDICT(policy_checks(pool, &model->policy, &model->scenario), VERDICT_INCONCLUSIVE);
}

Test(gate_cost, a_program_that_was_not_measured_holds_up_a_pass_only_if_it_changed)
{
    static const char *const roles[] = {ROLE_UNUSABLE, ROLE_ATTACHED};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, 1);
        struct program_result *before =
            gate_model_add_program(model, BASE, "extra", "fexit/f", roles[i]);
        struct program_result *after =
            gate_model_add_program(model, CANDIDATE, "extra", "fexit/f", roles[i]);
        EXPECT_VERDICT(gate_model_run(model), VERDICT_INCONCLUSIVE);
        PUSH(pool, model->policy.accepted, "extra");
        EXPECT_VERDICT(policy_checks(pool, &model->policy, &model->scenario), VERDICT_PASS);
        model->policy.accepted.count = 0;
        after->fingerprint = before->fingerprint;
        EXPECT_VERDICT(policy_checks(pool, &model->policy, &model->scenario), VERDICT_PASS);
    }
}

Test(gate_cost, a_twin_is_covered_by_the_one_attached_unless_it_is_new_beside_it)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    gate_model_add_program(model, CANDIDATE, "twin", "raw_tp/sched_switch", ROLE_TWIN);
    EXPECT_VERDICT(gate_model_run(model), VERDICT_INCONCLUSIVE);
    gate_model_add_program(model, BASE, "twin", "raw_tp/sched_switch", ROLE_TWIN);
    EXPECT_VERDICT(policy_checks(pool, &model->policy, &model->scenario), VERDICT_PASS);
}

Test(gate_cost, a_dearer_kind_of_hook_must_be_shown_harmless_and_a_cheaper_kind_need_not)
{
    for (int classic = BASE; classic <= CANDIDATE; classic++) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, 1);
        model->policy.margin = 0.01;
        model->dearer[SWITCH_PROGRAM] = model->dearer[RARE_PROGRAM] = 0.9;
        model->scenario.variants.items[classic].programs.items->hook = "tp/sched/sched_switch";
        EXPECT_VERDICT(gate_model_run(model),
                       classic == BASE ? VERDICT_PASS : VERDICT_INCONCLUSIVE);
    }
}

static const char *budget_verdict(enum figure_id metric, double limit, double dearer_once_aged)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    struct budget budget = {.variant = {.name = "candidate"}, .figure = metric, .limit = limit};
    model->policy = (struct policy){.budgets = &budget, .budget_count = 1, .scenario_count = 1};
    model->dearer_once_aged = dearer_once_aged;
    return policy_verdict(gate_model_run(model));
}

Test(gate_cost, a_budget_on_the_cpu_fraction_converges)
{
    /* 2.12 ms in every 10, of two CPUs, is 10.6%. */
    cr_expect_str_eq(budget_verdict(FIGURE_CPU_FRACTION, 0.13, 1), VERDICT_PASS);
    cr_expect_str_eq(budget_verdict(FIGURE_CPU_FRACTION, 0.09, 1), VERDICT_REGRESSION);
}

Test(gate_cost, a_budget_holds_for_a_long_lived_load_too)
{
    cr_expect_str_eq(budget_verdict(FIGURE_NS_PER_CALL, 2500, 1), VERDICT_PASS);
    cr_expect_str_eq(budget_verdict(FIGURE_NS_PER_CALL, 2500, 3), VERDICT_REGRESSION);
}

Test(gate_cost, the_same_code_counts_as_changed_once_it_is_no_longer_attached)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    gate_model_add_program(model, BASE, "extra", "fexit/f", ROLE_ATTACHED)->fingerprint = "same";
    gate_model_add_program(model, CANDIDATE, "extra", "fexit/f", ROLE_UNUSABLE)->fingerprint =
        "same";
    EXPECT_VERDICT(gate_model_run(model), VERDICT_INCONCLUSIVE);
}

Test(gate_cost, a_program_need_be_called_in_only_one_of_the_scenarios)
{
    struct scenario_result scenarios[] = {{.name = "idle"}, {.name = "busy"}};
    struct check checks[] = {{.scenario = "idle", .verdict = VERDICT_PASS},
                             {.scenario = "idle",
                              .verdict = VERDICT_INCONCLUSIVE,
                              .about = "f",
                              .cause = CAUSE_NEVER_CALLED},
                             {.scenario = "busy",
                              .verdict = VERDICT_INCONCLUSIVE,
                              .about = "f",
                              .cause = CAUSE_NEVER_CALLED}};
    struct result result = {.scenarios = {scenarios, 2, 0}, .gate = {.checks = {checks, 3, 0}}};
    policy_reconcile(&result);
    EXPECT_VERDICT(result.gate.checks, VERDICT_INCONCLUSIVE);
    result.gate.checks.count = 2;
    policy_reconcile(&result);
    EXPECT_VERDICT(result.gate.checks, VERDICT_PASS);
}
