/* Counts of instructions and helper calls: the candidate's over the base's, and against budgets. */
#include "gate/checks.h"

#include "analysis/work.h"
#include "base/text.h"
#include "gate/cost_evidence.h"

#define PATIENCE_NS 4e9
/* A base that makes fewer calls for each run is taken to make this many, so that a ratio exists. */
#define LEAST_PER_RUN 0.1

/* One number for each block. */
struct series {
    double *amounts;
    double *runs;
};

static size_t block_count(const struct scenario_result *scenario)
{
    work_sample_list samples = scenario->work_samples;
    return samples.count ? (size_t)samples.items[samples.count - 1].block + 1 : 0;
}

static struct series series_of(const struct look *look, const struct variant_result *variant,
                               const struct program_result *program, enum budget_metric metric)
{
    size_t blocks = block_count(look->scenario);
    struct series series = {NEW_ARRAY(look->pool, double, blocks),
                            NEW_ARRAY(look->pool, double, blocks)};
    EACH(sample, look->scenario->work_samples) {
        if (!program || !text_equal(sample->variant, variant->name) ||
            !text_equal(sample->program, program->name))
            continue;
        series.amounts[sample->block] =
            metric == BUDGET_INSTRUCTIONS ? sample->instructions : sample->helper_calls;
        series.runs[sample->block] = sample->runs;
    }
    return series;
}

enum need work_patience(const struct look *look)
{
    work_sample_list samples = look->scenario->work_samples;
    double wall_ns = 0;
    for (size_t i = 0; i < samples.count; i++)
        wall_ns += i == 0 || samples.items[i].block != samples.items[i - 1].block
                       ? samples.items[i].wall_ns
                       : 0;
    return wall_ns < PATIENCE_NS ? NEED_IF_TIME : NEED_NONE;
}

static enum need need_for_maturity(const struct look *look, const struct variant_result *variant)
{
    EACH(program, variant->programs)
        if (program->work.runs >= mature_calls(variant))
            return NEED_NONE;
    return work_patience(look);
}

/* The sum of `top` over that of `bottom`, from the blocks in which `top` is known. */
static struct evidence ratio_of_sums(const struct look *look, const double *top,
                                     const double *bottom, double least_bottom)
{
    size_t blocks = block_count(look->scenario);
    double sums[2] = {0};
    double count = 0;
    number_list samples = {0};
    for (size_t block = 0; block < blocks; block++) {
        sums[0] += isnan(top[block]) ? 0 : top[block];
        sums[1] += isnan(top[block]) ? 0 : bottom[block];
        count += !isnan(top[block]);
    }
    double lift = fmax(least_bottom - sums[1], 0);
    double ratio = (sums[0] + lift) / (sums[1] + lift);
    for (size_t block = 0; block < blocks; block++)
        PUSH(look->pool, samples,
             ratio + (top[block] + lift / count - ratio * (bottom[block] + lift / count)) /
                         ((sums[1] + lift) / count));
    struct evidence evidence = evidence_of(samples, SAMPLING_MANY);
    evidence.slack = blocks < LEAST_BLOCKS ? INFINITY : 0;
    return evidence;
}

static void settle_need(const struct look *look, const struct variant_result *variant,
                        struct judgement *judgement, enum need if_open)
{
    struct check *check = &judgement->check;
    judgement->need =
        check_is(check, VERDICT_INCONCLUSIVE) ? if_open : need_for_maturity(look, variant);
    if (block_count(look->scenario) < LEAST_BLOCKS) {
        check->cause = CAUSE_FEW_BLOCKS;
        judgement->need = NEED_ALWAYS;
    } else if (isnan(check->high)) {
        check->cause = CAUSE_FEW_CALLS;
    }
}

static struct judgement *add_ratio(struct look *look, enum budget_metric metric,
                                   const char *program, const struct evidence *ratio)
{
    const char *name = budget_metric_names[metric];
    struct judgement *judgement =
        look_add(look, CHECK_WORK,
                 program ? pool_printf(look->pool, "%s of %s", name, program) : name, program);
    judgement->check.unit = "ratio";
    judgement->check.limit = 1 + look->policy->margin;
    judgement->check.per = program ? "call" : NULL;
    judgement->check.detail = metric == BUDGET_INSTRUCTIONS ? "instructions" : "helper calls";
    evidence_judge(ratio, look->alpha, &judgement->check);
    settle_need(look, look->candidate, judgement, NEED_UNLESS_FAILED);
    return judgement;
}

static void add_program(struct look *look, const struct program_result *before,
                        const struct program_result *program, enum budget_metric metric)
{
    struct series base = series_of(look, look->base, before, metric);
    struct series candidate = series_of(look, look->candidate, program, metric);
    for (size_t block = 0; block < block_count(look->scenario); block++)
        candidate.amounts[block] =
            base.runs[block] ? candidate.amounts[block] * base.runs[block] / candidate.runs[block]
                             : NAN;
    struct evidence ratio =
        ratio_of_sums(look, candidate.amounts, base.amounts, LEAST_PER_RUN * before->work.runs);
    struct judgement *judgement = add_ratio(look, metric, program->name, &ratio);
    if (program_changed(look, program))
        return;
    judgement->check.cause = CAUSE_UNCHANGED;
    judgement->check.advisory = true;
    judgement->need = evidence_looks_worse(&ratio, &judgement->check) ? judgement->need : NEED_NONE;
}

/* A program that only one side could count is left out of both. */
static void add_up(const struct look *look, const struct variant_result *variant,
                   const struct variant_result *other, enum budget_metric metric, double *totals)
{
    EACH(program, variant->programs) {
        const struct program_result *twin = program_counterpart(variant, program, other);
        if (!work_is_counted(program) || (twin && !work_is_counted(twin)))
            continue;
        struct series own = series_of(look, variant, program, metric);
        struct series others = series_of(look, other, twin, metric);
        /* The sides are attached a moment apart. On one event, both are given the same number of
         * runs. */
        bool same_event = twin && text_equal(program->role, ROLE_ATTACHED) &&
                          hook_same_event(hook_of(program->hook), hook_of(twin->hook));
        for (size_t block = 0; block < block_count(look->scenario); block++)
            totals[block] +=
                own.amounts[block] *
                (same_event && own.runs[block] ? fmin(others.runs[block] / own.runs[block], 1) : 1);
    }
}

static void add_total(struct look *look, enum budget_metric metric)
{
    double *base = NEW_ARRAY(look->pool, double, block_count(look->scenario));
    double *candidate = NEW_ARRAY(look->pool, double, block_count(look->scenario));
    double runs = 0;
    add_up(look, look->base, look->candidate, metric, base);
    add_up(look, look->candidate, look->base, metric, candidate);
    EACH(program, look->base->programs)
        runs = fmax(runs, program->work.runs);
    struct evidence ratio = ratio_of_sums(look, candidate, base, LEAST_PER_RUN * runs);
    add_ratio(look, metric, NULL, &ratio);
}

void add_work_checks(struct look *look)
{
    add_total(look, BUDGET_HELPER_CALLS);
    add_total(look, BUDGET_INSTRUCTIONS);
    EACH(program, look->candidate->programs) {
        const struct program_result *before =
            program_counterpart(look->candidate, program, look->base);
        if (!before || !(before->work.runs > 0) || !(program->work.runs > 0))
            continue;
        add_program(look, before, program, BUDGET_HELPER_CALLS);
        add_program(look, before, program, BUDGET_INSTRUCTIONS);
    }
}

/* With no program named, it is all that runs for each switch: on that hook, or by a tail call. */
static bool is_in_budget(const struct budget *budget, const struct program_result *program)
{
    if (budget->program || !program_takes_part(program))
        return text_equal(program->name, budget->program);
    return text_equal(program->role, ROLE_TAIL_CALLED) || hook_is_switch(hook_of(program->hook));
}

void judge_work_budget(const struct look *look, const struct budget *budget,
                       const struct variant_result *variant, struct judgement *judgement)
{
    size_t blocks = block_count(look->scenario);
    struct series whole = series_of(look, variant, NULL, budget->metric);
    const struct program_result *doubtful = NULL;
    EACH(program, variant->programs) {
        if (!is_in_budget(budget, program))
            continue;
        struct series own = series_of(look, variant, program, budget->metric);
        for (size_t block = 0; block < blocks; block++) {
            whole.amounts[block] += own.amounts[block];
            whole.runs[block] = fmax(whole.runs[block], own.runs[block]);
        }
        if (program->not_counted || (work_missed_main_path(program, NULL) &&
                                     !text_list_has(look->policy->accepted, program->name)))
            doubtful = program;
    }
    struct evidence per_run = ratio_of_sums(look, whole.amounts, whole.runs, 0);
    evidence_judge(&per_run, look->alpha, &judgement->check);
    settle_need(look, variant, judgement, NEED_ALWAYS);
    if (!doubtful || check_is(&judgement->check, VERDICT_REGRESSION))
        return;
    look_doubt(judgement, doubtful->not_counted ? CAUSE_NOT_COUNTED : CAUSE_MAIN_PATH);
    judgement->need = work_patience(look);
    judgement->check.about = doubtful->name;
    judgement->check.detail = doubtful->not_counted
                                  ? doubtful->not_counted
                                  : work_unreached_lines(look->pool, doubtful, NULL);
}
