#include "analysis/standing.h"

#include "analysis/slowdown.h"
#include "base/text.h"

#include <sys/param.h>

static enum standing_code code_of(const struct error_check *check)
{
    if (check->decision.finding == FINDING_BROKEN)
        return STANDING_OVER_LIMIT;
    return check->decision.finding == FINDING_MET ? STANDING_QUALIFIES : STANDING_UNDECIDED;
}

/* The codes are in order, from the one that weighs most. */
static void weigh(struct standing *standing, const struct scenario_result *scenario,
                  enum standing_code code, const struct error_check *check)
{
    bool is_higher = !(check->evidence.value <= standing->evidence.value);
    if (code > standing->code || (code == standing->code && !is_higher))
        return;
    standing->code = code;
    standing->scenario = scenario;
    standing->figure = check->figure;
    standing->metric = check->metric;
    standing->evidence =
        (struct estimate){check->evidence.value, check->evidence.low, check->evidence.high, {0}};
    standing->stopped_by = check->stopped_by;
}

static bool bills_nothing(const struct variant_result *variant, const struct error_check *check)
{
    struct estimate missed =
        figure_value(&figures[FIGURE_MISSED], figure_owner_of(variant, TIME_METRIC));
    return missed.value == 1 && !check->stopped_by;
}

static void add_errors(const struct question *question, const struct scenario_result *scenario,
                       const struct variant_result *variant, struct standing *standing)
{
    struct error_plan plan =
        variant ? error_plan(question, scenario, variant) : (struct error_plan){0};
    bool is_set_aside = question_sets_aside(question, scenario);
    if (!plan.count && !is_set_aside)
        weigh(standing, scenario, STANDING_NOT_SCORED,
              &(struct error_check){.evidence = NO_ESTIMATE});
    if (!is_set_aside)
        standing->breadth = MAX(standing->breadth, plan.breadth);
    standing->needs_idle_setting = standing->needs_idle_setting || plan.needs_idle_setting;

    for (const struct error_check *check = plan.checks; check < plan.checks + plan.count; check++) {
        bool is_share = check->figure == &figures[FIGURE_SHARE];
        if (!is_share)
            standing->idle_share = fmax(standing->idle_share, check->evidence.value);
        if (check->decision.finding == FINDING_EXCUSED)
            continue;

        if (is_share)
            standing->worst_share = fmax(standing->worst_share, check->evidence.value);
        standing->wants_rounds = standing->wants_rounds || check->decision.wants_samples;
        bool is_empty = is_share && bills_nothing(variant, check);
        weigh(standing, scenario, is_empty ? STANDING_BILLS_NOTHING : code_of(check), check);
    }
}

struct estimate standing_cost(const struct variant_result *variant)
{
    struct estimate cost = variant->cost.cpu_fraction;
    struct estimate slowdown = variant->slowdown.fraction;
    if (!variant->cost.lower_bound || isnan(cost.value) || isnan(slowdown.high))
        return cost;

    return (struct estimate){fmax(cost.value, slowdown.value / (1 + slowdown.value)),
                             fmax(cost.low, slowdown.low / (1 + slowdown.low)),
                             fmax(cost.high, slowdown.high / (1 + slowdown.high)),
                             {0}};
}

/*
 * Adds to its totals. The top of a slowdown's interval holds all that a lower bound leaves out,
 * unless a timer was slow to fire, or a job ran for a fixed time.
 */
static void add_cost(const struct question *question, const struct scenario_result *scenario,
                     const struct variant_result *variant, struct standing *standing)
{
    if (!variant) {
        standing->cpu_fraction = standing->likely_cpu_fraction = standing->ns_per_call = NAN;
        return;
    }

    caveat_set caveats = caveats_on(question->caveats, scenario, &figures[FIGURE_CPU_FRACTION],
                                    figure_owner_of(variant, NULL));
    double cpu_fraction = variant->cost.cpu_fraction.value;
    double slowdown = variant->slowdown.fraction.high;
    enum caveat_code lowering = caveat_with(caveats, EFFECT_READS_LOW);
    enum caveat_code voiding = caveat_with(caveats, EFFECT_VOIDS);
    bool is_bounded =
        !isnan(slowdown) && !result_defers_work(variant) && !slowdown_is_of_job(scenario);
    if (lowering && slowdown > 0)
        cpu_fraction = fmax(cpu_fraction, slowdown / (1 + slowdown));
    if (lowering && !is_bounded && !standing->cost_stopped_by)
        standing->cost_stopped_by = lowering;
    if (voiding)
        standing->cost_stopped_by = voiding;

    standing->cpu_fraction += cpu_fraction;
    standing->likely_cpu_fraction += standing_cost(variant).value;
    standing->ns_per_call += variant->cost.ns_per_call.value;
}

static struct standing standing_of(const struct question *question,
                                   const struct variant_result *first)
{
    struct standing standing = {.variant = first,
                                .code = STANDING_QUALIFIES,
                                .evidence = NO_ESTIMATE,
                                .worst_share = NAN,
                                .idle_share = NAN};
    double costed = 0;
    EACH(scenario, question->result->scenarios) {
        if (question->scenario && question->scenario != scenario)
            continue;
        const struct variant_result *variant =
            question->scenario ? first : result_variant(scenario, first->name);
        add_errors(question, scenario, variant, &standing);
        if (question_sets_aside(question, scenario))
            continue;
        add_cost(question, scenario, variant, &standing);
        costed++;
    }

    standing.cpu_fraction /= costed;
    standing.likely_cpu_fraction /= costed;
    standing.ns_per_call /= costed;
    standing.wants_rounds = standing.wants_rounds && standing.code == STANDING_UNDECIDED;
    return standing;
}

/* One that bills nothing is cheap for a reason, and a void figure says nothing. */
static bool can_be_on_frontier(const struct standing *standing)
{
    caveat_set stopping = CAVEAT_BIT(standing->stopped_by) | CAVEAT_BIT(standing->cost_stopped_by);
    return standing->code > STANDING_BILLS_NOTHING && !isnan(standing->cpu_fraction) &&
           !isnan(standing->worst_share) && !caveat_with(stopping, EFFECT_VOIDS);
}

static bool beats(const struct standing *left, const struct standing *right)
{
    bool is_no_worse = left->likely_cpu_fraction <= right->likely_cpu_fraction &&
                       left->worst_share <= right->worst_share;
    bool is_better = left->likely_cpu_fraction < right->likely_cpu_fraction ||
                     left->worst_share < right->worst_share;
    return is_no_worse && is_better && left->breadth <= right->breadth && !left->cost_stopped_by &&
           can_be_on_frontier(left);
}

standing_list standings_for(struct pool *pool, const struct question *question)
{
    SCOPED_POOL(scope);
    standing_list standings = {0};
    text_list names = {0};
    EACH(scenario, question->result->scenarios) {
        if (question->scenario && question->scenario != scenario)
            continue;
        EACH(variant, scenario->variants)
            if (question->scenario ||
                text_list_add_new(scope, &names, variant->name) == standings.count)
                PUSH(pool, standings, standing_of(question, variant));
    }

    EACH(standing, standings) {
        standing->on_frontier = can_be_on_frontier(standing);
        EACH(other, standings)
            standing->on_frontier = standing->on_frontier && !beats(other, standing);
    }
    return standings;
}
