/* The candidate's weighted work over the base's: in all, once it has run a while, and by program.
 */
#include "gate/checks.h"

#include "analysis/work.h"
#include "base/text.h"
#include "gate/work_evidence.h"

static struct work_series series_of(const struct planner *planner,
                                    const struct variant_result *variant,
                                    const struct program_result *program)
{
    return work_series_of(planner->pool, planner->scenario, variant, program, FIGURE_WORK);
}

static struct check new_work_check(const char *name, const char *program)
{
    struct check check = new_check(CHECK_WORK, name, program, PASS_WORK);
    check.unit = "ratio";
    check.per = program ? "call" : NULL;
    return check;
}

static struct grounds work_grounds(const struct planner *planner, const struct evidence *ratio)
{
    struct grounds grounds = grounds_of_ratio(planner, ratio, PASS_WORK);
    if (has_few_work_blocks(planner)) {
        grounds.reason = REASON_FEW_BLOCKS;
        grounds.is_early = true;
    } else if (isnan(grounds.interval.high)) {
        grounds.reason = REASON_FEW_CALLS;
        grounds.is_early = is_counting_early(planner);
    }
    return grounds;
}

/* A program that only one side could count is left out of both, and has a check that says so. */
static double *totals_of(const struct planner *planner, const struct variant_result *variant,
                         const struct variant_result *other)
{
    double *totals = series_of(planner, variant, NULL).amounts;
    EACH(program, variant->programs) {
        const struct program_result *theirs = program_counterpart(variant, program, other);
        if (!work_is_counted(program) || (theirs && !work_is_counted(theirs)))
            continue;

        /* The sides are attached a moment apart. On one event, both get the same number of runs. */
        struct work_series own = series_of(planner, variant, program);
        struct work_series others = series_of(planner, other, theirs);
        bool same_event = theirs && text_equal(program->role, ROLE_ATTACHED) &&
                          hook_same_event(hook_of(program->hook), hook_of(theirs->hook));
        for (size_t block = 0; block < own.count; block++) {
            bool ran_more = same_event && own.runs[block] > others.runs[block];
            totals[block] +=
                own.amounts[block] * (ran_more ? others.runs[block] / own.runs[block] : 1);
        }
    }
    return totals;
}

static void add_long_lived(struct planner *planner, const double *candidate, const double *base)
{
    size_t count = work_block_count(planner->scenario);
    size_t half = count / 2;
    struct evidence ratio = work_ratio(candidate + half, base + half, count - half);
    struct grounds grounds = work_grounds(planner, &ratio);
    struct check check = new_work_check("work, long-lived", NULL);
    check.long_lived = true;
    check.calls = work_most_runs(planner->candidate);
    note_youth(planner, planner->candidate, &check, &grounds);
    if (sides_are_same(planner))
        grounds.excuses = BIT(EXCUSE_SAME_CODE);
    add_check(planner, check, grounds);
}

struct whole_cost add_whole_work_checks(struct planner *planner)
{
    size_t count = work_block_count(planner->scenario);
    const double *base = totals_of(planner, planner->base, planner->candidate);
    const double *candidate = totals_of(planner, planner->candidate, planner->base);
    struct evidence ratio =
        work_sum(candidate, count) > 0 ? work_ratio(candidate, base, count) : NO_EVIDENCE;
    struct check whole =
        add_check(planner, new_work_check("work", NULL), work_grounds(planner, &ratio));
    if (!isnan(whole.value))
        add_long_lived(planner, candidate, base);
    return (struct whole_cost){whole.high, work_sum(base, count), NAN};
}

static void add_program(struct planner *planner, const struct program_result *before,
                        const struct program_result *program, struct whole_cost whole)
{
    struct work_series base = series_of(planner, planner->base, before);
    struct work_series candidate = series_of(planner, planner->candidate, program);
    for (size_t block = 0; block < base.count; block++)
        candidate.amounts[block] *=
            base.runs[block] ? base.runs[block] / candidate.runs[block] : NAN;

    struct evidence ratio = work_ratio(candidate.amounts, base.amounts, base.count);
    struct grounds grounds = work_grounds(planner, &ratio);
    struct program_part part = {work_sum(base.amounts, base.count), before->work.weighted,
                                grounds.interval.high};
    grounds.excuses = excuses_of_program(planner, program, part, whole);
    if (grounds.reason == REASON_FEW_CALLS)
        grounds.if_accepted = EXCUSE_ACCEPTED;

    const char *name = pool_printf(planner->pool, "work of %s", program->name);
    add_check(planner, new_work_check(name, program->name), grounds);
}

/* reach_checks.c has those that never ran. */
void add_program_work_checks(struct planner *planner, struct whole_cost whole)
{
    EACH(program, planner->candidate->programs) {
        const struct program_result *before =
            program_counterpart(planner->candidate, program, planner->base);
        if (before && before->work.runs > 0 && program->work.runs > 0)
            add_program(planner, before, program, whole);
    }
}
