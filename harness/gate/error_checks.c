/* The candidate's errors less the base's, round by round. */
#include "gate/checks.h"

#include "analysis/statistics.h"
#include "base/text.h"

#include <sys/param.h>

/* With fewer, an interval on an error resolves nothing. */
#define LEAST_ROUNDS 3
/* A base whose own share error is proven over this says little of a candidate's. */
#define WRONG_SHARE 0.2
/* With less of the machine idle, a candidate could bill it all and stay within the usual margin. */
#define LEAST_IDLE 0.05

/* One that is itself the truth for a counter has no error in it. */
number_list error_samples(const struct planner *planner, enum figure_id figure,
                          struct figure_owner owner)
{
    if (!result_is_truth_for(planner->scenario, owner.variant, owner.metric))
        return figure_value(&figures[figure], owner).samples;
    number_list zeros = {0};
    EXTEND(planner->pool, zeros, planner->scenario->rounds.count);
    return zeros;
}

/* A replay speaks of its own events, so only the samplers' phases leave anything to chance. */
struct evidence error_evidence(const struct planner *planner, number_list samples)
{
    const struct timeline_result *timeline = &planner->scenario->timeline;
    if (!timeline->source)
        return evidence_of(samples, SAMPLING_FEW);

    number_list by_phase = {0};
    size_t phases = (size_t)timeline->phases;
    for (size_t phase = 0; phase < phases; phase++) {
        number_list own = {0};
        for (size_t round = phase; round < samples.count; round += phases)
            PUSH(planner->pool, own, samples.items[round]);
        PUSH(planner->pool, by_phase, mean_of(own));
    }

    struct evidence evidence = evidence_of(by_phase, SAMPLING_FIXED);
    evidence.count = fmax(evidence.count - 1, 1);
    if (phases == 1)
        evidence.standard_error = 0;
    return evidence;
}

void note_few_rounds(const struct planner *planner, struct grounds *grounds, size_t rounds)
{
    if (rounds < LEAST_ROUNDS && !planner->scenario->timeline.source) {
        grounds->reason = REASON_FEW_ROUNDS;
        grounds->is_early = true;
    }
}

static bool base_is_wrong(const struct planner *planner)
{
    struct figure_owner owner = figure_owner_of(planner->base, TIME_METRIC);
    struct evidence share = error_evidence(planner, error_samples(planner, FIGURE_SHARE, owner));
    effect_set effects = caveat_effects(caveats_for(planner, FIGURE_SHARE, planner->base, NULL));
    return decide(evidence_interval(&share, true, ALPHA_95), (struct limit){WRONG_SHARE, true},
                  effects, 0)
               .finding == FINDING_MET;
}

/* Variants that are scored alone have only a part of the scenario's rounds each. */
static size_t rounds_of_both(const struct planner *planner)
{
    return MIN(
        error_samples(planner, FIGURE_SHARE, figure_owner_of(planner->base, TIME_METRIC)).count,
        error_samples(planner, FIGURE_SHARE, figure_owner_of(planner->candidate, TIME_METRIC))
            .count);
}

/* Whether other processes took the idle time that the workload would have left. */
static bool is_crowded(const struct scenario_result *scenario, caveat_set caveats)
{
    if (!(caveats & CAVEAT_BIT(CAVEAT_BACKGROUND_LOAD)))
        return false;

    double workload_ns = 0;
    double available_ns = 0;
    EACH(round, scenario->rounds) {
        workload_ns += round->cpu_ns;
        available_ns += round->wall_ns * scenario->cpus;
    }
    double taken = scenario->conditions.background_fraction + scenario->conditions.stolen_fraction;
    return 1 - workload_ns / available_ns - taken < LEAST_IDLE;
}

struct error_subject {
    enum figure_id figure;
    enum scope scope;
    const char *metric;
};

static struct check new_error_check(const struct planner *planner, struct error_subject subject)
{
    const char *figure = figures[subject.figure].name;
    struct check check = new_check(CHECK_ERROR, figure, subject.metric, PASS_ACCURACY);
    check.figure = figure;
    check.unit = "fraction";
    if (subject.figure == FIGURE_IDLE_SHARE) {
        check.about = ACCEPT_IDLE;
    } else if (subject.scope == SCOPE_CGROUP) {
        check.name = pool_printf(planner->pool, "%s by cgroup", figure);
        check.about = BILLS_CGROUP;
    } else if (!text_equal(subject.metric, TIME_METRIC)) {
        check.name = pool_printf(planner->pool, "%s in %s", figure, subject.metric);
    }
    return check;
}

/* `is_required` is false where the workload may rightly give nothing to score, as for a counter. */
static void add_difference(struct planner *planner, struct error_subject subject, bool is_required)
{
    struct figure_owner owner = {planner->base, subject.metric, subject.scope, NULL};
    number_list base = error_samples(planner, subject.figure, owner);
    owner.variant = planner->candidate;
    number_list candidate = error_samples(planner, subject.figure, owner);
    number_list differences = {0};
    for (size_t round = 0; round < MIN(base.count, candidate.count); round++)
        PUSH(planner->pool, differences, candidate.items[round] - base.items[round]);
    struct evidence evidence = error_evidence(planner, differences);
    if (isnan(evidence.mean) && !is_required)
        return;

    struct limit limit = {planner->policy->demands.error_margin, false};
    struct grounds grounds = grounds_of(&evidence, limit, 0, planner->alpha[PASS_ACCURACY]);
    double span = figures[subject.figure].most - figures[subject.figure].least;
    grounds.interval = estimate_within(grounds.interval, -span, span);

    /* A difference is measured truly even where one process has nearly all the time. */
    grounds.caveats = caveats_for(planner, subject.figure, planner->candidate, subject.metric) &
                      ~CAVEAT_BIT(CAVEAT_UNINFORMATIVE);
    if (isnan(evidence.mean))
        grounds.reason = REASON_NO_TRUTH;
    else if (subject.figure == FIGURE_IDLE_SHARE && is_crowded(planner->scenario, grounds.caveats))
        grounds.reason = REASON_CROWDED;
    note_few_rounds(planner, &grounds, rounds_of_both(planner));

    grounds.if_accepted = EXCUSE_ACCEPTED_LOSS;

    /* On the same events, a difference that is proven counts however wrong the base is. */
    bool is_proven = planner->scenario->timeline.source && grounds.interval.low > limit.value;
    if (base_is_wrong(planner) && !is_proven)
        grounds.excuses |= BIT(EXCUSE_BASE_IS_WRONG);
    if (sides_are_same(planner) && !grounds.is_early)
        grounds.excuses |= BIT(EXCUSE_SAME_CODE);

    struct check check = new_error_check(planner, subject);
    check.before = mean_of(base);
    check.after = mean_of(candidate);
    add_check(planner, check, grounds);
}

static void add_scores(struct planner *planner, enum scope scope, const char *metric,
                       bool with_wape, bool is_required)
{
    bool are_amounts = !planner->base->agent.split_only && !planner->candidate->agent.split_only;
    if (with_wape && are_amounts)
        add_difference(planner, (struct error_subject){FIGURE_WAPE, scope, metric}, is_required);
    add_difference(planner, (struct error_subject){FIGURE_SHARE, scope, metric}, is_required);
}

static void compare_errors(struct planner *planner)
{
    const struct variant_result *base = planner->base;
    const struct variant_result *candidate = planner->candidate;
    if (!base->bills.count || !candidate->bills.count)
        return;

    bool by_process =
        result_main_scope(base) == SCOPE_PROCESS && result_main_scope(candidate) == SCOPE_PROCESS;
    EACH(metric, planner->scenario->metrics)
        if (by_process && text_list_has(base->bills, *metric))
            add_scores(planner, SCOPE_PROCESS, *metric, true, text_equal(*metric, TIME_METRIC));
    if (by_process)
        add_difference(planner,
                       (struct error_subject){FIGURE_IDLE_SHARE, SCOPE_PROCESS, TIME_METRIC}, true);

    /* Someone's own cgroup ids must be checked, even on a host that gives workloads no cgroups. */
    if (!by_process || text_list_has(candidate->bills, BILLS_CGROUP))
        add_scores(planner, SCOPE_CGROUP, TIME_METRIC, !by_process,
                   !by_process || candidate->can.has_other_users);
}

void add_error_checks(struct planner *planner)
{
    struct policy policy = *planner->policy;
    struct planner judge = *planner;
    EACH(scenario, planner->result->scenarios) {
        if (!text_equal(scenario->name, policy.replayed))
            continue;
        policy.where = pool_printf(planner->pool, "replayed %s",
                                   policy.where ? policy.where : "on the same switches");
        judge.policy = &policy;
        judge.scenario = scenario;
        judge.base = result_variant(scenario, policy.base);
        judge.candidate = result_variant(scenario, policy.candidate);
    }

    compare_errors(&judge);
    planner->checks = judge.checks;
}
