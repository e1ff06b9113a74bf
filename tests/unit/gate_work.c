/* The gate's policy on counts, and on the lines that they show never ran. */
#include "gate_model.h"
#include "support.h"

#include "base/text.h"

static struct gate_model *counted(struct pool *pool, double candidate_work, int blocks)
{
    struct gate_model *model = gate_model_new(pool, 1);
    model->policy.demands.by_work = model->policy.counts_work = true;
    model->policy.demands.margin = 0.01;
    gate_model_count(model, candidate_work, blocks);
    return model;
}

enum reach { RAN, NEVER_RAN, ON_FAILURE };

/* Lines with the same text have the same code. */
static void add_line(struct gate_model *model, int side, int number, const char *text,
                     enum reach reach)
{
    struct program_work *work = &gate_model_switch(model, side)->work;
    PUSH(model->pool, work->lines,
         (struct line_work){.place = {"/src/a,b.c", number, text},
                            .kept = 4,
                            .reached = reach == RAN ? 4 : 0,
                            .code = text_hash(0, text),
                            .unrun = reach == NEVER_RAN,
                            .unrun_acts = true,
                            .on_failure = reach == ON_FAILURE,
                            .rare = reach != RAN});
    work->missed_work = work->missed_work || reach != RAN;
}

Test(gate_work, two_percent_more_is_a_regression_and_more_runs_are_not)
{
    SCOPED_POOL(pool);
    cr_expect_eq(gate_model_verdict(counted(pool, 500, 30)), VERDICT_PASS);
    EXPECT_HAS(gate_model_says(counted(pool, 510, 30)),
               "regression: the candidate is 2.0% dearer by work");
    cr_expect_eq(gate_model_verdict(counted(pool, 500, 3)), VERDICT_INCONCLUSIVE);
}

Test(gate_work, a_tiny_program_may_gain_a_few_instructions_but_not_a_dear_call)
{
    for (int more = 5; more <= 50; more += 45) {
        SCOPED_POOL(pool);
        struct gate_model *model = counted(pool, 500, 30);
        model->scenario.variants.items[BASE].programs.items[RARE_PROGRAM].work.weighted = 80;
        EACH(sample, model->scenario.work_samples)
            if (text_equal(sample->variant, "candidate") &&
                text_equal(sample->program, "on_softirq"))
                sample->weighted += more * sample->runs;
        EXPECT_HAS(gate_model_says(model), more == 5
                                               ? "excused: too small to matter: work of on_softirq"
                                               : "regression: on_softirq is ");
    }
}

Test(gate_work, a_cost_that_starts_late_is_not_averaged_away)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 450, 60);
    EACH(sample, model->scenario.work_samples)
        if (text_equal(sample->variant, "candidate") && text_equal(sample->program, "on_switch") &&
            sample->block >= 30)
            sample->weighted *= 1.16;
    EXPECT_HAS(gate_model_says(model),
               "regression: after 1000000 calls, the candidate is 4.4% dearer");
}

Test(gate_work, a_changed_program_that_could_not_be_counted_holds_up_any_gate)
{
    SCOPED_POOL(pool);
    struct gate_model *models[] = {counted(pool, 500, 30), gate_model_new(pool, 1)};
    gate_model_run(models[1]);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        gate_model_switch(models[i], CANDIDATE)->work.runs = NAN;
        gate_model_switch(models[i], CANDIDATE)->not_counted = "refused";
        EXPECT_HAS(gate_model_says(models[i]),
                   "inconclusive: the work of on_switch was not counted: refused");
    }
}

Test(gate_work, a_changed_line_that_never_ran_passes_only_if_it_is_for_a_failure)
{
    const struct {
        bool in_base;
        enum reach before;
        enum reach after;
        const char *said;
    } cases[] = {
        {false, RAN, NEVER_RAN, "inconclusive: changed lines of on_switch never ran: a,b.c:20."},
        {true, RAN, NEVER_RAN, "inconclusive: changed lines of on_switch never ran: a,b.c:20."},
        {true, NEVER_RAN, NEVER_RAN, "pass: "},
        {false, RAN, ON_FAILURE,
         "excused: reached only when a helper fails: lines of on_switch (a,b.c:20)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_POOL(pool);
        struct gate_model *model = counted(pool, 500, 30);
        add_line(model, BASE, 10, "look", RAN);
        add_line(model, CANDIDATE, 10, "look", RAN);
        if (cases[i].in_base)
            add_line(model, BASE, 15, "complain", cases[i].before);
        add_line(model, CANDIDATE, 20, "complain", cases[i].after);
        EXPECT_HAS(gate_model_says(model), cases[i].said);
    }
}

Test(gate_work, one_plain_instruction_that_never_ran_matters_only_where_there_are_bills)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 500, 30);
    add_line(model, CANDIDATE, 10, "look", RAN);
    add_line(model, CANDIDATE, 20, "add", NEVER_RAN);
    gate_model_switch(model, CANDIDATE)->work.lines.items[1].unrun_acts = false;
    EXPECT_VERDICT(model, VERDICT_PASS);
    PUSH(pool, model->scenario.variants.items[CANDIDATE].bills, TIME_METRIC);
    EXPECT_VERDICT(model, VERDICT_INCONCLUSIVE);
}

Test(gate_work, a_program_that_returns_early_on_both_sides_does_not_pass)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 500, 30);
    for (int side = 0; side < SIDES; side++) {
        add_line(model, side, 1, "look", RAN);
        add_line(model, side, 10, "work", NEVER_RAN);
        gate_model_switch(model, side)->work.had_effect = false;
    }
    EXPECT_HAS(gate_model_says(model),
               "inconclusive: the main path of on_switch never ran: a,b.c:10.");
}

Test(gate_work, a_program_that_was_timed_but_never_ran_while_counted_has_no_known_reach)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    gate_model_switch(model, CANDIDATE)->work.runs = 0;
    cr_expect_eq(policy_verdict(gate_model_run(model)), VERDICT_INCONCLUSIVE);
}

Test(gate_work, with_nothing_counted_there_is_nothing_to_accept)
{
    SCOPED_POOL(pool);
    struct gate_model *model = counted(pool, 500, 30);
    EACH(program, model->scenario.variants.items[CANDIDATE].programs) {
        program->work.runs = NAN;
        program->not_counted = "refused";
        PUSH(pool, model->policy.demands.accepted, program->name);
    }
    EXPECT_VERDICT(model, VERDICT_INCONCLUSIVE);
}

Test(gate_work, a_budget_is_for_each_switch_however_often_a_stage_runs)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    struct budget budget = {
        .variant = {.name = "candidate"}, .figure = FIGURE_HELPER_CALLS, .limit = 10};
    model->policy = (struct policy){.budgets = &budget, .budget_count = 1, .scenario_count = 1};
    gate_model_add_program(model, CANDIDATE, "stage", "raw_tp", ROLE_TAIL_CALLED);
    PUSH(pool, gate_model_switch(model, CANDIDATE)->work.calls,
         (struct call_work){.helper = "bpf_tail_call", .calls = 1});
    for (int block = 0; block < 30; block++) {
        PUSH(pool, model->scenario.work_samples,
             (struct work_sample){block, "candidate", "on_switch", 5e7, 100, 500, 100, 0});
        PUSH(pool, model->scenario.work_samples,
             (struct work_sample){block, "candidate", "stage", 5e7, 800, 8000, 2400, 0});
    }
    EXPECT_HAS(
        gate_model_says(model),
        "regression: helper_calls of candidate breaks its budget: 25.0, against at most 10.0");
}

Test(gate_work, a_timed_budget_is_not_met_by_a_program_that_returned_early)
{
    SCOPED_POOL(pool);
    struct gate_model *model = gate_model_new(pool, 1);
    struct budget budget = {
        .variant = {.name = "candidate"}, .figure = FIGURE_NS_PER_CALL, .limit = 5000};
    model->policy = (struct policy){.budgets = &budget, .budget_count = 1, .scenario_count = 1};
    add_line(model, CANDIDATE, 1, "work", NEVER_RAN);
    cr_expect_eq(policy_verdict(gate_model_run(model)), VERDICT_INCONCLUSIVE);
}
