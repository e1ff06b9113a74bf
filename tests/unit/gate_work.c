/* The gate's policy on counts and reach, and the causes that it names. */
#include "gate_model.h"
#include "support.h"

#include "analysis/causes.h"

static struct program_result *switch_program(struct gate_model *model, int side)
{
    return &model->scenario.variants.items[side].programs.items[SWITCH_PROGRAM];
}

/* The sides are attached a moment apart, so their numbers of runs differ. */
static struct gate_model *counted(struct pool *pool, double candidate_calls, int blocks)
{
    struct gate_model *model = gate_model_new(pool, 1);
    model->policy.by_work = true;
    model->policy.margin = 0.01;
    for (int block = 0; block < blocks; block++) {
        EACH(variant, model->scenario.variants) {
            bool candidate = variant != model->scenario.variants.items;
            double runs = 5000 + 100 * block + (candidate ? 400 : 0);
            PUSH(pool, model->scenario.work_samples,
                 (struct work_sample){block, variant->name, "on_switch", 5e7, runs, 200 * runs,
                                      (candidate ? candidate_calls : 17) * runs});
            PUSH(pool, model->scenario.work_samples,
                 (struct work_sample){block, variant->name, "on_softirq", 5e7, 10, 200, 20});
        }
    }
    return model;
}

static const char *verdict_of(struct gate_model *model)
{
    return policy_verdict(policy_checks(model->pool, &model->policy, &model->scenario));
}

static void add_line(struct pool *pool, struct program_result *program, int line, const char *text,
                     const char *helper, double calls)
{
    struct source_place place = {"/src/a,b.c", line, text};
    PUSH(pool, program->work.lines, (struct line_work){place, 4 * calls, 4, calls ? 4 : 0});
    PUSH(pool, program->work.calls, (struct call_work){place, helper, NULL, calls});
    program->work.missed_work = program->work.missed_work || !calls;
}

Test(gate_work, one_more_call_in_seventeen_is_a_regression_and_more_runs_are_not)
{
    SCOPED_POOL(pool);
    cr_expect_str_eq(verdict_of(counted(pool, 17, 20)), VERDICT_PASS);
    cr_expect_str_eq(verdict_of(counted(pool, 18, 20)), VERDICT_REGRESSION);
    cr_expect_str_eq(verdict_of(counted(pool, 17, 3)), VERDICT_INCONCLUSIVE);
}

Test(gate_work, an_uncounted_program_holds_up_a_gate_by_work_and_not_a_timed_one)
{
    SCOPED_POOL(pool);
    struct gate_model *models[] = {counted(pool, 17, 20), gate_model_new(pool, 1)};
    gate_model_run(models[1]);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        switch_program(models[i], CANDIDATE)->work.runs = NAN;
        switch_program(models[i], CANDIDATE)->not_counted = "refused";
        cr_expect_str_eq(verdict_of(models[i]), i ? VERDICT_PASS : VERDICT_INCONCLUSIVE);
    }
}

Test(gate_work, lines_that_never_ran_hold_up_a_pass_only_if_they_are_the_main_path)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    struct program_result *program = switch_program(model, CANDIDATE);
    add_line(pool, program, 10, "look", "bpf_map_lookup_elem", 1);
    add_line(pool, program, 20, "complain", "bpf_trace_printk", 0);
    check_list checks = gate_model_run(model);
    cr_expect_str_eq(policy_verdict(checks), VERDICT_PASS);
    cr_expect_str_eq(check_named(checks, "on_switch")->detail, "a,b.c:20");
    program->work.had_effect = false;
    cr_expect_str_eq(verdict_of(model), VERDICT_INCONCLUSIVE);
}

Test(gate_work, a_candidate_that_returns_before_what_its_base_reached_is_no_improvement)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    add_line(pool, switch_program(model, CANDIDATE), 1, "count", "bpf_map_update_elem", 1);
    for (int line = 10; line < 15; line++) {
        add_line(pool, switch_program(model, BASE), line, "work", "bpf_map_update_elem", 1);
        add_line(pool, switch_program(model, CANDIDATE), line, "work", "bpf_map_update_elem", 0);
    }
    cr_expect_str_eq(check_named(gate_model_run(model), "on_switch")->cause, CAUSE_MAIN_PATH);
}

Test(gate_work, a_program_that_was_timed_but_never_ran_while_counted_has_no_known_reach)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    switch_program(model, CANDIDATE)->work.runs = 0;
    cr_expect_str_eq(policy_verdict(gate_model_run(model)), VERDICT_INCONCLUSIVE);
}

Test(gate_work, a_sampler_that_seldom_calls_a_helper_is_held_to_the_same_margin)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 17 * 1.25, 20);
    EACH(sample, model->scenario.work_samples)
        sample->helper_calls /= 1000;
    check_list checks = policy_checks(pool, &model->policy, &model->scenario);
    EXPECT_NEAR(check_named(checks, "helper_calls of on_switch")->value, 1.25, 1e-6);
}

Test(gate_work, with_nothing_counted_there_is_nothing_to_accept)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 17, 20);
    EACH(program, model->scenario.variants.items[CANDIDATE].programs) {
        program->work.runs = NAN;
        program->not_counted = "refused";
        PUSH(pool, model->policy.accepted, program->name);
    }
    cr_expect_str_eq(verdict_of(model), VERDICT_INCONCLUSIVE);
}

Test(gate_work, counts_cannot_pass_a_dearer_kind_of_hook)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 17, 20);
    switch_program(model, CANDIDATE)->hook = "tp/sched/sched_switch";
    cr_expect_str_eq(verdict_of(model), VERDICT_INCONCLUSIVE);
    PUSH(pool, model->policy.accepted, ACCEPT_HOOKS);
    cr_expect_str_eq(verdict_of(model), VERDICT_PASS);
}

Test(gate_work, a_budget_is_for_each_switch_however_often_a_stage_runs)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    struct budget budget = {
        .variant = {.name = "candidate"}, .figure = FIGURE_HELPER_CALLS, .limit = 10};
    model->policy = (struct policy){.budgets = &budget, .budget_count = 1, .scenario_count = 1};
    gate_model_add_program(model, CANDIDATE, "stage", "raw_tp", ROLE_TAIL_CALLED);
    add_line(pool, switch_program(model, CANDIDATE), 1, "go on", "bpf_tail_call", 1);
    for (int block = 0; block < 20; block++) {
        PUSH(pool, model->scenario.work_samples,
             (struct work_sample){block, "candidate", "on_switch", 5e7, 100, 500, 100});
        PUSH(pool, model->scenario.work_samples,
             (struct work_sample){block, "candidate", "stage", 5e7, 800, 8000, 2400});
    }
    EXPECT_EQUAL(policy_checks(pool, &model->policy, &model->scenario).items->value, 25);
}

Test(gate_work, a_timed_budget_is_not_met_by_a_program_that_returned_early)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    struct budget budget = {
        .variant = {.name = "candidate"}, .figure = FIGURE_NS_PER_CALL, .limit = 5000};
    struct scenario_result scenarios[] = {{.name = "model"}, {.name = "other"}};
    model->policy = (struct policy){.budgets = &budget, .budget_count = 1, .scenario_count = 1};
    add_line(pool, switch_program(model, CANDIDATE), 1, "work", "bpf_map_update_elem", 0);
    struct result result = {.scenarios = {scenarios, 2, 0},
                            .gate = {.checks = gate_model_run(model)}};
    PUSH(pool, result.gate.checks, (struct check){.scenario = "other", .verdict = VERDICT_PASS});
    policy_reconcile(&result);
    cr_expect_str_eq(policy_verdict(result.gate.checks), VERDICT_INCONCLUSIVE);
}

/* The candidate has a line more at the top, moves a dear call, and makes a cheap one more often. */
static struct work_pair changed(struct pool *pool)
{
    struct gate_model *model = gate_model_new(pool, 1);
    struct program_result *before = switch_program(model, BASE);
    struct program_result *after = switch_program(model, CANDIDATE);
    PUSH(pool, model->scenario.prices, (struct price){"dear", NULL, 100});
    PUSH(pool, model->scenario.prices, (struct price){"cheap", NULL, 10});
    PUSH(pool, model->scenario.prices, (struct price){PRICE_OF_INSTRUCTION, NULL, 0.01});
    add_line(pool, before, 10, "same();", "dear", 1);
    add_line(pool, before, 11, "sometimes();", "cheap", 0.5);
    add_line(pool, before, 12, "old_name();", "dear", 1);
    add_line(pool, after, 11, "same();", "dear", 1);
    add_line(pool, after, 12, "sometimes();", "cheap", 2);
    add_line(pool, after, 13, "new_name();", "dear", 1);
    return (struct work_pair){&model->scenario, &model->scenario.variants.items[BASE],
                              &model->scenario.variants.items[CANDIDATE]};
}

Test(causes, lines_are_matched_by_text_and_a_call_that_only_moved_is_no_cause)
{
    SCOPED_POOL(pool);
    cause_list causes = causes_likeliest(pool, changed(pool), NULL);
    cr_assert_eq(causes.count, 1);
    cr_expect_str_eq(causes.items->helper, "cheap");
    EXPECT_EQUAL(causes.items->place.line, 12);
    EXPECT_EQUAL(causes.items->before, 0.5);
    EXPECT_EQUAL(causes.items->ns, 15);
}

Test(causes, a_cheaper_variant_is_explained_by_what_it_does_less)
{
    SCOPED_POOL(pool);
    struct work_pair pair = changed(pool);
    cause_list causes =
        causes_of_difference(pool, (struct work_pair){pair.scenario, pair.after, pair.before});
    cr_assert_eq(causes.count, 1);
    EXPECT_EQUAL(causes.items->after, 0.5);
    EXPECT_EQUAL(causes.items->ns, -15);
}

Test(causes, of_two_lines_with_one_text_the_one_among_new_neighbours_is_named)
{
    static const char *const texts[] = {"first", "clock", "second", "third", "clock", "fourth"};
    for (int added = 1; added <= 4; added += 3) {
        SCOPED_POOL(pool);
        struct work_pair pair = changed(pool);
        struct program_result *before = pair.before->programs.items;
        struct program_result *after = pair.after->programs.items;
        before->work = after->work = (struct program_work){.runs = 1};
        for (int line = 0; line < (int)COUNT_OF(texts); line++) {
            add_line(pool, after, line, texts[line], "dear", 1);
            if (line != added)
                add_line(pool, before, line, texts[line], "dear", 1);
        }
        EXPECT_EQUAL(causes_likeliest(pool, pair, NULL).items->place.line, added);
    }
}
