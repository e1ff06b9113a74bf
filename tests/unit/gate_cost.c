/* The gate's policy on cost, run by its own loop on a model of a noisy host. */
#include "gate_model.h"
#include "support.h"

#include "base/clock.h"

#include <stdlib.h>

/* The benchmark asks for more. */
static int trials(int usual)
{
    const char *asked = getenv("SIMULATED_GATES");
    return asked ? (int)strtol(asked, NULL, 10) : usual;
}

static double verdict_rate(double margin, double dearer, uint64_t seconds, enum verdict verdict,
                           int count)
{
    double found = 0;
    for (int seed = 1; seed <= count; seed++) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, (uint64_t)seed);
        model->policy.demands.margin = margin;
        model->limit_ns = seconds * SECOND_NS;
        model->dearer[SWITCH_PROGRAM] = model->dearer[RARE_PROGRAM] = dearer;
        found += policy_verdict(gate_model_run(model)) == verdict;
    }
    cr_log_info("margin %g%%, %g%% dearer, %d s: %s in %g of %d", 100 * margin, 100 * (dearer - 1),
                (int)seconds, verdict_names[verdict], found, count);
    return found / count;
}

Test(simulated_gate, under_one_in_a_hundred_is_a_false_regression_even_at_the_margin)
{
    cr_expect_lt(verdict_rate(0.05, 1.05, 50, VERDICT_REGRESSION, trials(120)), 0.01);
    cr_expect_lt(verdict_rate(0.01, 1, 50, VERDICT_REGRESSION, trials(120)), 0.01);
}

Test(simulated_gate, a_pass_at_the_margin_is_rare)
{
    cr_expect_leq(verdict_rate(0.05, 1.05, 50, VERDICT_PASS, trials(60)), 0.025);
}

Test(simulated_gate, twice_the_margin_in_cost_passes_at_no_time_limit)
{
    for (uint64_t seconds = 1; seconds <= 81; seconds *= 3) {
        cr_expect_lt(verdict_rate(0.05, 1.10, seconds, VERDICT_PASS, trials(30)), 0.01);
        cr_expect_lt(verdict_rate(0.01, 1.02, seconds, VERDICT_PASS, trials(10)), 0.01);
    }
}

Test(simulated_gate, clear_cases_get_their_verdict)
{
    cr_expect_geq(verdict_rate(0.05, 1, 50, VERDICT_PASS, trials(60)), 0.95);
    cr_expect_geq(verdict_rate(0.05, 1.10, 50, VERDICT_REGRESSION, trials(60)), 0.99);
}

Test(gate_cost, a_dearer_minor_program_is_a_regression_though_the_total_passes)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->dearer[RARE_PROGRAM] = 1.4;
    check_list checks = gate_model_run(model);
    EXPECT_HAS(gate_model_says(model), "regression: on_softirq is ");
    /* 100 calls of 200 ns beside 1,400 of 1,500 ns are 0.9% of the whole. */
    EXPECT_NEAR(check_named(checks, "cost")->value, 1.004, 0.03);
}

Test(gate_cost, a_minor_program_that_is_the_same_may_be_a_little_dearer_but_not_twice)
{
    for (int tenths = 12; tenths <= 20; tenths += 8) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, 1);
        model->dearer[RARE_PROGRAM] = tenths / 10.0;
        EACH(variant, model->scenario.variants)
            variant->programs.items[RARE_PROGRAM].fingerprint = "the same";
        gate_model_run(model);
        EXPECT_VERDICT(model, tenths == 12 ? VERDICT_PASS : VERDICT_REGRESSION);
    }
}

Test(gate_cost, a_cost_that_only_state_brings_on_is_a_regression)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->dearer_once_aged = 1.5;
    check_list checks = gate_model_run(model);
    cr_expect_eq(check_named(checks, "cost, long-lived")->verdict, VERDICT_REGRESSION);
    cr_expect_neq(check_named(checks, "cost")->verdict, VERDICT_REGRESSION);
}

Test(gate_cost, it_does_not_pass_before_the_largest_map_could_have_filled)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->scenario.variants.items[CANDIDATE].largest_map_entries = 450000;
    cr_expect_geq(check_named(gate_model_run(model), "cost, long-lived")->calls, 900000);
}

Test(gate_cost, copies_that_cannot_grow_old_in_time_are_undecided_at_once)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->scenario.variants.items[CANDIDATE].largest_map_entries = 5e7;
    gate_model_run(model);
    EXPECT_HAS(gate_model_says(model), "inconclusive: no copy had more than");
    cr_expect_lt(model->now_ns, 6 * SECOND_NS);

    model = gate_model_new(pool, 1);
    model->scenario.variants.items[CANDIDATE].largest_map_entries = 5e7;
    PUSH(pool, model->policy.demands.accepted, ACCEPT_YOUNG);
    gate_model_run(model);
    EXPECT_VERDICT(model, VERDICT_PASS);
}

Test(gate_cost, work_that_moves_to_the_reader_counts)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    /* The programs take 2.12 ms in every 10, which is 636 ms between drains. */
    model->reader_ns[CANDIDATE] = 318e6;
    EXPECT_NEAR(check_named(gate_model_run(model), "cost")->value, 1.5, 0.1);
    EXPECT_VERDICT(model, VERDICT_REGRESSION);
}

Test(gate_cost, emulation_and_too_few_calls_never_pass)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    gate_model_run(model);
    EXPECT_VERDICT(model, VERDICT_PASS);
    model->result.host.virtualisation = EMULATED;
    EXPECT_HAS(gate_model_says(model), "to do: gate with --by work");
    model->result.host.virtualisation = NULL;
    EACH(slot, model->scenario.slots)
        slot->too_few_calls = true;
    EXPECT_VERDICT(model, VERDICT_INCONCLUSIVE);
}

Test(gate_cost, a_cheaper_candidate_is_called_so)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->dearer[SWITCH_PROGRAM] = model->dearer[RARE_PROGRAM] = 0.2;
    gate_model_run(model);
    EXPECT_HAS(gate_model_says(model), "pass: the candidate is 80% cheaper (");
}

Test(gate_cost, accepting_a_program_never_hides_that_it_is_dearer)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    model->dearer[RARE_PROGRAM] = 1.4;
    PUSH(pool, model->policy.demands.accepted, "on_softirq");
    gate_model_run(model);
    EXPECT_VERDICT(model, VERDICT_REGRESSION);
}

Test(gate_cost, a_program_that_was_not_measured_holds_up_a_pass_only_if_it_changed)
{
    static const char *const roles[] = {ROLE_UNUSABLE, ROLE_ATTACHED};
    for (size_t i = 0; i < 3 * COUNT_OF(roles); i++) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, 1);
        const char *before =
            gate_model_add_program(model, BASE, "extra", "fexit/f", roles[i / 3])->fingerprint;
        struct program_result *after =
            gate_model_add_program(model, CANDIDATE, "extra", "fexit/f", roles[i / 3]);
        if (i % 3 == 1)
            PUSH(pool, model->policy.demands.accepted, "extra");
        if (i % 3 == 2)
            after->fingerprint = before;

        gate_model_run(model);
        EXPECT_VERDICT(model, i % 3 ? VERDICT_PASS : VERDICT_INCONCLUSIVE);
        if (i % 3 == 0)
            cr_expect_lt(model->now_ns, 12 * SECOND_NS, "it was not said at once");
    }
}

Test(gate_cost, a_changed_twin_passes_only_if_a_mode_attaches_it)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    gate_model_run(model);
    gate_model_add_program(model, BASE, "twin", "raw_tp/sched_switch", ROLE_TWIN);
    gate_model_add_program(model, CANDIDATE, "twin", "raw_tp/sched_switch", ROLE_TWIN);
    EXPECT_VERDICT(model, VERDICT_INCONCLUSIVE);
    PUSH(pool, model->policy.attached_elsewhere, "twin");
    EXPECT_VERDICT(model, VERDICT_PASS);
}

Test(gate_cost, a_dearer_kind_of_hook_must_be_shown_harmless_and_a_cheaper_kind_need_not)
{
    for (int classic = BASE; classic <= CANDIDATE; classic++) {
        SCOPED_POOL(pool);
        struct gate_model *model = gate_model_new(pool, 1);
        model->policy.demands.margin = 0.01;
        model->dearer[SWITCH_PROGRAM] = model->dearer[RARE_PROGRAM] = 0.9;
        gate_model_switch(model, classic)->hook = "tp/sched/sched_switch";
        gate_model_run(model);
        EXPECT_VERDICT(model, classic == BASE ? VERDICT_PASS : VERDICT_INCONCLUSIVE);
    }
}

static enum verdict budget_verdict(enum figure_id metric, double limit, double dearer_once_aged)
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
    cr_expect_eq(budget_verdict(FIGURE_CPU_FRACTION, 0.13, 1), VERDICT_PASS);
    cr_expect_eq(budget_verdict(FIGURE_CPU_FRACTION, 0.09, 1), VERDICT_REGRESSION);
}

Test(gate_cost, a_budget_holds_for_a_long_lived_load_too)
{
    cr_expect_eq(budget_verdict(FIGURE_NS_PER_CALL, 2500, 1), VERDICT_PASS);
    cr_expect_eq(budget_verdict(FIGURE_NS_PER_CALL, 2500, 3), VERDICT_REGRESSION);
}

Test(gate_cost, the_same_code_counts_as_changed_once_it_is_no_longer_attached)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    gate_model_add_program(model, BASE, "extra", "fexit/f", ROLE_ATTACHED)->fingerprint = "same";
    gate_model_add_program(model, CANDIDATE, "extra", "fexit/f", ROLE_UNUSABLE)->fingerprint =
        "same";
    gate_model_run(model);
    EXPECT_VERDICT(model, VERDICT_INCONCLUSIVE);
}

Test(gate_cost, a_program_need_be_called_in_only_one_of_the_scenarios)
{
    SCOPED_POOL(pool);
    struct gate_model *busy = gate_model_new(pool, 1);
    struct gate_model *quiet = gate_model_new(pool, 2);
    quiet->calls[RARE_PROGRAM] = 0;
    quiet->policy.has_later_scenarios = true;
    gate_model_run(busy);
    gate_model_run(quiet);
    EXPECT_HAS(gate_model_says(quiet),
               "inconclusive: on_softirq is new or changed, but was never called");

    struct scenario_result both[] = {quiet->scenario, busy->scenario};
    quiet->result.scenarios.items = both;
    quiet->result.scenarios.count = 2;
    cr_expect_eq(policy_verdict(policy_checks(pool, &quiet->policy, &quiet->result, both)),
                 VERDICT_PASS);
}
