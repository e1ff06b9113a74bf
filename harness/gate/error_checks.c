/* The candidate's errors less the base's, and what the base bills that the candidate does not. */
#include "gate/checks.h"

#include "analysis/statistics.h"
#include "base/text.h"

#include <sys/param.h>

/* If the sides billed alike, the base would have this many to none once in a thousand gates. */
#define CONVINCING_ROWS 10

/* A variant's score in each round. One that is itself the truth for a counter has no error. */
static number_list error_samples(const struct look *look, const struct variant_result *variant,
                                 enum scope scope, const char *metric, enum score score)
{
    number_list samples = result_score(variant, scope, metric, score).samples;
    bool is_truth = result_is_truth_for(look->scenario, variant, metric);
    for (size_t round = 0; is_truth && round < look->scenario->rounds.count; round++)
        PUSH(look->pool, samples, 0);
    return samples;
}

static void add_difference(struct look *look, enum scope scope, const char *metric,
                           enum score score)
{
    number_list base = error_samples(look, look->base, scope, metric, score);
    number_list candidate = error_samples(look, look->candidate, scope, metric, score);
    number_list differences = {0};
    bool is_main = scope == result_main_scope(look->base) && text_equal(metric, TIME_METRIC);
    for (size_t round = 0; round < MIN(base.count, candidate.count); round++)
        PUSH(look->pool, differences, candidate.items[round] - base.items[round]);
    struct evidence evidence = evidence_of(differences, SAMPLING_FEW);
    /* A counter may count nothing on this workload, and a workload may have no cgroup. */
    if (isnan(evidence.mean) && !is_main)
        return;
    const char *name = figure_of_score(score)->name;
    if (!is_main || scope == SCOPE_CGROUP)
        name = scope == SCOPE_CGROUP ? pool_printf(look->pool, "%s by cgroup", name)
                                     : pool_printf(look->pool, "%s in %s", name, metric);
    struct judgement *judgement = look_add(look, CHECK_ERROR, name, metric);
    struct check *check = &judgement->check;
    check->unit = "fraction";
    check->limit = look->policy->error_margin;
    evidence_judge(&evidence, look->alpha, check);
    double span = figure_of_score(score)->most - figure_of_score(score)->least;
    check_within(check, -span, span);
    /* Two noisy samplers may never be told apart, and then cost decides. */
    check->advisory = !check_is(check, VERDICT_INCONCLUSIVE) ||
                      evidence.mean - evidence_radius(&evidence, ALPHA_95) <= check->limit;
    /* A counter that is merely noisy would take the time that cost needs. */
    if (check_is(check, VERDICT_INCONCLUSIVE) && (is_main || check->value > check->limit))
        judgement->need = NEED_UNLESS_FAILED;
    if (score == SCORE_SHARE && look->scenario->rounds.count && !look->scenario->informative)
        check->cause = CAUSE_UNINFORMATIVE;
    doubt_error(look, judgement);
}

/* The workload's processes, round by round, to which the variant billed any of the metric. */
static size_t rows_billed(const struct look *look, const struct variant_result *variant,
                          size_t metric)
{
    size_t column = (size_t)(variant - look->scenario->variants.items);
    size_t rows = 0;
    EACH(row, look->scenario->processes)
        rows += row->attributed.items[column].of[metric] > 0;
    return rows;
}

static struct judgement *add_gap(struct look *look, const char *about, const char *cause)
{
    const char *name =
        text_equal(about, ACCEPT_TOTALS) ? about : pool_printf(look->pool, "billing of %s", about);
    struct judgement *judgement = look_add(look, CHECK_GAP, name, about);
    judgement->check.verdict = VERDICT_REGRESSION;
    judgement->check.cause = cause;
    return judgement;
}

static void add_billing_gap(struct look *look, size_t metric)
{
    size_t base_rows = rows_billed(look, look->base, metric);
    if (!base_rows || rows_billed(look, look->candidate, metric))
        return;
    struct judgement *judgement =
        add_gap(look, look->scenario->metrics.items[metric], CAUSE_BILLS_NOTHING);
    if (base_rows < CONVINCING_ROWS) {
        judgement->check.verdict = VERDICT_INCONCLUSIVE;
        judgement->need = NEED_UNLESS_FAILED;
    }
}

static bool is_accepted(const struct look *look, const char *about)
{
    return text_list_has(look->policy->accepted, about);
}

void add_totals_gap(struct look *look)
{
    if (look->base->bills.count && !look->candidate->bills.count)
        add_gap(look, ACCEPT_TOTALS, CAUSE_UNREADABLE)->check.detail = look->candidate->unreadable;
}

void add_error_checks(struct look *look)
{
    text_list metrics = look->scenario->metrics;
    if (!look->base->bills.count || !look->candidate->bills.count)
        return;
    for (size_t metric = 0; metric < metrics.count; metric++) {
        bool dropped =
            is_accepted(look, metrics.items[metric]) && !rows_billed(look, look->candidate, metric);
        if (dropped || !text_list_has(look->base->bills, metrics.items[metric]))
            continue;
        if (!look->base->agent.split_only && !look->candidate->agent.split_only)
            add_difference(look, SCOPE_PROCESS, metrics.items[metric], SCORE_WAPE);
        add_difference(look, SCOPE_PROCESS, metrics.items[metric], SCORE_SHARE);
    }
    if ((look->base->agent.by_cgroup || look->candidate->agent.by_cgroup) &&
        !look->base->agent.split_only && !look->candidate->agent.split_only)
        add_difference(look, SCOPE_CGROUP, TIME_METRIC, SCORE_WAPE);
    /* A built-in variant that keeps no cgroup is scored by the true one, as an exporter looks it
     * up. */
    if (text_list_has(look->base->bills, BILLS_CGROUP) && look->candidate->sha256 &&
        !text_list_has(look->candidate->bills, BILLS_CGROUP))
        add_gap(look, BILLS_CGROUP, CAUSE_UNREADABLE);
    else if (text_list_has(look->candidate->bills, BILLS_CGROUP) || look->base->agent.by_cgroup)
        add_difference(look, SCOPE_CGROUP, TIME_METRIC, SCORE_SHARE);
    for (size_t metric = 0; metric < metrics.count; metric++)
        add_billing_gap(look, metric);
}
