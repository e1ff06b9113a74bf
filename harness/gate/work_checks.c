/* Counts of instructions and helper calls: the candidate's over the base's, and against budgets. */
#include "gate/checks.h"

#include "analysis/work.h"
#include "base/text.h"
#include "gate/cost_evidence.h"

#define PATIENCE_NS 4e9
/* A base with a smaller count in all is lifted to this, with its candidate, so that a ratio exists.
 */
#define LEAST_COUNT 100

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
                               const struct program_result *program, enum figure_id metric)
{
    size_t blocks = block_count(look->scenario);
    struct series series = {NEW_ARRAY(look->pool, double, blocks),
                            NEW_ARRAY(look->pool, double, blocks)};
    EACH(sample, look->scenario->work_samples) {
        if (!program || !text_equal(sample->variant, variant->name) ||
            !text_equal(sample->program, program->name))
            continue;
        series.amounts[sample->block] =
            metric == FIGURE_INSTRUCTIONS ? sample->instructions : sample->helper_calls;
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

static double sum_of(const struct look *look, const double *amounts)
{
    double sum = 0;
    for (size_t block = 0; block < block_count(look->scenario); block++)
        sum += amounts[block];
    return sum;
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
    bool young = work_most_runs(variant) < mature_calls(variant);
    judgement->need = young ? work_patience(look) : NEED_NONE;
    judgement->need = check_is(check, VERDICT_INCONCLUSIVE) ? if_open : judgement->need;
    if (block_count(look->scenario) < LEAST_BLOCKS) {
        check->cause = CAUSE_FEW_BLOCKS;
        judgement->need = NEED_ALWAYS;
    } else if (isnan(check->high)) {
        check->cause = CAUSE_FEW_CALLS;
    } else if (young && check_is(check, VERDICT_PASS)) {
        check->cause = CAUSE_YOUNG;
        check->calls = work_most_runs(variant);
    }
}

static struct judgement *add_ratio(struct look *look, enum figure_id metric, const char *program,
                                   const double *candidate, const double *base)
{
    struct evidence ratio = ratio_of_sums(look, candidate, base, LEAST_COUNT);
    const char *name = figures[metric].name;
    struct judgement *judgement =
        look_add(look, CHECK_WORK,
                 program ? pool_printf(look->pool, "%s of %s", name, program) : name, program);
    judgement->check.unit = "ratio";
    judgement->check.limit = 1 + look->policy->margin;
    judgement->check.per = program ? "call" : NULL;
    judgement->check.detail = metric == FIGURE_INSTRUCTIONS ? "instructions" : "helper calls";
    evidence_judge(&ratio, look->alpha, &judgement->check);
    settle_need(look, look->candidate, judgement, NEED_UNLESS_FAILED);
    if (check_is(&judgement->check, VERDICT_REGRESSION) && sum_of(look, base) < LEAST_COUNT)
        judgement->check.cause = CAUSE_NONE_IN_BASE;
    return judgement;
}

static void add_program(struct look *look, const struct program_result *before,
                        const struct program_result *program, enum figure_id metric)
{
    struct series base = series_of(look, look->base, before, metric);
    struct series candidate = series_of(look, look->candidate, program, metric);
    for (size_t block = 0; block < block_count(look->scenario); block++)
        candidate.amounts[block] =
            base.runs[block] ? candidate.amounts[block] * base.runs[block] / candidate.runs[block]
                             : NAN;
    struct judgement *judgement =
        add_ratio(look, metric, program->name, candidate.amounts, base.amounts);
    if (program_changed(look, program))
        return;
    judgement->check.cause = CAUSE_UNCHANGED;
    judgement->check.advisory = true;
    judgement->need = judgement->check.value > judgement->check.limit ? judgement->need : NEED_NONE;
}

/* A program that only one side could count is left out of both. False if that leaves none that ran.
 */
static bool add_up(const struct look *look, const struct variant_result *variant,
                   const struct variant_result *other, enum figure_id metric, double *totals)
{
    bool any = false;
    EACH(program, variant->programs) {
        const struct program_result *twin = program_counterpart(variant, program, other);
        if (!work_is_counted(program) || (twin && !work_is_counted(twin)))
            continue;
        any = any || program->work.runs > 0;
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
    return any;
}

static void add_total(struct look *look, enum figure_id metric)
{
    double *base = NEW_ARRAY(look->pool, double, block_count(look->scenario));
    double *candidate = NEW_ARRAY(look->pool, double, block_count(look->scenario));
    bool in_base = add_up(look, look->base, look->candidate, metric, base);
    bool in_both = add_up(look, look->candidate, look->base, metric, candidate) && in_base;
    for (size_t block = 0; !in_both && block < block_count(look->scenario); block++)
        candidate[block] = NAN;
    struct judgement *judgement = add_ratio(look, metric, NULL, candidate, base);
    if (!in_both && judgement->need != NEED_ALWAYS)
        judgement->need = work_patience(look);
}

void add_work_checks(struct look *look)
{
    add_total(look, FIGURE_HELPER_CALLS);
    add_total(look, FIGURE_INSTRUCTIONS);
    add_untimed_hooks(look);
    EACH(program, look->candidate->programs) {
        const struct program_result *before =
            program_counterpart(look->candidate, program, look->base);
        if (!before || !(before->work.runs > 0) || !(program->work.runs > 0))
            continue;
        add_program(look, before, program, FIGURE_HELPER_CALLS);
        add_program(look, before, program, FIGURE_INSTRUCTIONS);
    }
}

static bool is_on_switch(const struct program_result *program)
{
    return text_equal(program->role, ROLE_ATTACHED) && hook_is_switch(hook_of(program->hook));
}

static bool switch_has_tail_calls(const struct variant_result *variant)
{
    EACH(program, variant->programs)
        EACH(call, program->work.calls)
            if (is_on_switch(program) && text_equal(call->helper, "bpf_tail_call") &&
                call->calls > 0)
                return true;
    return false;
}

/* With no program named, it is all that runs for each switch: on that hook, or by a tail call. */
static bool is_in_budget(const struct budget *budget, const struct variant_result *variant,
                         const struct program_result *program)
{
    if (budget->program)
        return text_equal(program->name, budget->program);
    return is_on_switch(program) ||
           (text_equal(program->role, ROLE_TAIL_CALLED) && switch_has_tail_calls(variant));
}

void doubt_reach(const struct look *look, const struct budget *budget,
                 const struct variant_result *variant, struct judgement *judgement)
{
    bool is_timed = figures[budget->figure].pass == PASS_COST;
    EACH(program, variant->programs) {
        bool uncounted = program->not_counted && !is_timed;
        if (check_is(&judgement->check, VERDICT_REGRESSION) ||
            !is_in_budget(budget, variant, program) ||
            text_list_has(look->policy->accepted, program->name) ||
            !(uncounted || work_missed_main_path(program, NULL)))
            continue;
        look_doubt(judgement, uncounted ? CAUSE_NOT_COUNTED : CAUSE_MAIN_PATH);
        judgement->need = work_patience(look);
        judgement->check.about = program->name;
        judgement->check.detail =
            uncounted ? program->not_counted : work_unreached_lines(look->pool, program, NULL);
    }
}

void judge_work_budget(const struct look *look, const struct budget *budget,
                       const struct variant_result *variant, struct judgement *judgement)
{
    struct series whole = series_of(look, variant, NULL, budget->figure);
    EACH(program, variant->programs) {
        if (!is_in_budget(budget, variant, program))
            continue;
        struct series own = series_of(look, variant, program, budget->figure);
        for (size_t block = 0; block < block_count(look->scenario); block++) {
            whole.amounts[block] += own.amounts[block];
            if (budget->program || is_on_switch(program))
                whole.runs[block] = fmax(whole.runs[block], own.runs[block]);
        }
    }
    struct evidence per_run = ratio_of_sums(look, whole.amounts, whole.runs, 0);
    evidence_judge(&per_run, look->alpha, &judgement->check);
    settle_need(look, variant, judgement, NEED_ALWAYS);
    doubt_reach(look, budget, variant, judgement);
}
