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
