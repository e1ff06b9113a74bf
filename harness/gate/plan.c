/* Before a gate: which variants and passes it needs. */
#include "gate/gate.h"

#include "base/clock.h"
#include "base/text.h"
#include "subject/object/object_maps.h"

#include <string.h>
#include <sys/param.h>

static const struct variant_spec *find_same(spec_list variants, const struct variant_spec *spec)
{
    EACH(listed, variants)
        if (spec_same(listed, spec, NULL))
            return listed;
    return NULL;
}

static bool add_baseline(struct pool *pool, struct scenario *scenario,
                         const struct variant_spec *spec, struct error *err)
{
    struct variant_spec baseline;
    bool has_rate = !spec->builtin && !isnan(spec->rate);
    if (!(has_rate ? spec_at_rate(pool, spec, 0, &baseline, err)
                   : spec_parse(pool, "probe", NULL, NULL, &baseline, err)))
        return false;
    return find_same(scenario->variants, &baseline) ||
           scenario_add_variant(pool, scenario, baseline, err);
}

static bool is_on_pace(const struct budget *budget)
{
    return budget->measure || budget->figure == FIGURE_SLOWDOWN;
}

static bool check_pace_budget(const struct scenario *scenario, const struct budget *budget,
                              struct error *err)
{
    const struct variant_spec *spec = &budget->variant;
    if (budget->figure == FIGURE_SLOWDOWN && !scenario_has_slowdown(scenario))
        return REJECT(err, "a budget on slowdown takes a workload with \"progress\", or a job with "
                           "\"duration: once\" and no measures");
    if (is_on_pace(budget) && spec->agent && agent_is_deployed(spec->agent))
        return REJECT(err, "%s is deployed, so the workload cannot be measured without it",
                      spec->name);
    return true;
}

static bool plan_budget(struct pool *pool, struct scenario *scenario, spec_list listed,
                        struct budget *budget, struct error *err)
{
    const char *metric = budget_metric(budget);
    const struct variant_spec *spec = find_same(scenario->variants, &budget->variant);
    if (!spec && !(spec = find_same(listed, &budget->variant)))
        return REJECT(err, "the budget names %s, which is not among the variants measured",
                      budget->variant.name);
    budget->variant = *spec;
    spec = &budget->variant;
    if (figures[budget->figure].pass == PASS_ACCURACY && spec->totals == TOTALS_NONE)
        return REJECT(err, "%s has no %s: %s", spec->name, metric,
                      spec->why_no_totals ? spec->why_no_totals : "it attributes nothing");
    bool is_per_switch = budget->figure == FIGURE_COST_VS_PROBE ||
                         budget->figure == FIGURE_NS_PER_CALL ||
                         (figures[budget->figure].pass == PASS_WORK && !budget->program);
    if (figures[budget->figure].pass == PASS_WORK && spec->agent)
        return spec_check_countable(spec, err);
    if (spec->agent && !spec->agent->metrics.unit_ns &&
        (budget->figure == FIGURE_WAPE || budget->figure == FIGURE_COVERAGE))
        return REJECT(err, "%s has no %s: its figures are only a split", spec->name, metric);
    if (spec->agent && spec->agent->metrics.key == KEY_CGROUP &&
        budget->figure == FIGURE_IDLE_SHARE)
        return REJECT(err, "%s has no %s: its figures name cgroups", spec->name, metric);
    if (is_per_switch && !spec_has_switch_program(spec) && !spec->agent)
        return REJECT(err, "%s has no %s: it has no switch program", spec->name, metric);
    if (!check_pace_budget(scenario, budget, err))
        return false;

    /* Only counting shows whether a slowdown is that of an object's main path. */
    scenario->passes[figures[budget->figure].pass] = true;
    scenario->passes[PASS_WORK] = scenario->passes[PASS_WORK] || (is_on_pace(budget) && spec->path);
    return scenario_add_variant(pool, scenario, *spec, err) &&
           (budget->figure != FIGURE_COST_VS_PROBE || add_baseline(pool, scenario, spec, err));
}

static bool check_side(const struct variant_spec *spec, struct demands demands, struct error *err)
{
    if (demands.by_replay && !spec->path)
        return REJECT(err, "--by replay takes objects, and %s is none; gate it by %s", spec->name,
                      spec->agent ? "time" : "work");
    if (spec->agent && agent_is_deployed(spec->agent))
        return REJECT(err,
                      "%s is deployed, so its cost cannot be interleaved with another's; give it "
                      "\"run\", or check it against budgets",
                      spec->name);
    return !demands.by_work || spec_check_countable(spec, err);
}

static void plan_sides(struct pool *pool, struct gate_part *part)
{
    struct scenario *scenario = &part->scenario;
    struct policy *policy = &part->policy;
    policy->base = part->base->name;
    policy->candidate = part->candidate->name;
    policy->identical = spec_same(part->base, part->candidate, NULL);

    /* Counts show what a change reached, and why it costs more. Without one they show nothing. */
    policy->counts_work = (policy->demands.by_work || !policy->identical) && !part->base->agent &&
                          !part->candidate->agent;
    policy->has_slowdown = !policy->demands.by_work && scenario_counts_progress(scenario) &&
                           !part->base->agent && !part->candidate->agent;
    scenario->rates_from = "--base and --candidate";
    scenario->passes[PASS_COST] = !policy->demands.by_work;
    scenario->passes[PASS_WORK] = policy->counts_work;
    scenario->passes[PASS_ACCURACY] = policy->compares_error && part->base->totals != TOTALS_NONE &&
                                      part->candidate->totals != TOTALS_NONE;
    PUSH(pool, scenario->variants, *part->base);
    PUSH(pool, scenario->variants, *part->candidate);
}

static bool has_error_budget(const struct scenario *scenario)
{
    EACH(budget, scenario->budgets)
        if (figures[budget->figure].pass == PASS_ACCURACY)
            return true;
    return false;
}

bool gate_plan(struct pool *pool, struct gate_part *part, uint64_t time_limit_ns, struct error *err)
{
    struct scenario *scenario = &part->scenario;
    bool by_work = part->policy.demands.by_work;
    if (part->policy.demands.by_replay)
        scenario->rounds = MAX(scenario->rounds, GATE_PHASES);

    struct scenario as_given = *scenario;
    if (!scenario_fill_defaults(pool, &as_given, err))
        return false;
    if (!part->base && !scenario->budgets.count)
        return REJECT(
            err, "%s has no budgets, so there is nothing to check; give --base and --candidate",
            scenario->name);
    /* Rounds are cut so that five fit the third of the time that comparing errors may take. */
    if (part->base && !scenario->budgets.count && scenario->duration_ns != DURATION_ONCE)
        scenario->duration_ns = MIN(scenario->duration_ns, MAX(time_limit_ns / 20, SECOND_NS));
    scenario->variants = (spec_list){0};
    memset(scenario->passes, 0, sizeof scenario->passes);
    part->policy.compares_error = as_given.passes[PASS_ACCURACY];
    if (part->base && !(check_side(part->base, part->policy.demands, err) &&
                        check_side(part->candidate, part->policy.demands, err)))
        return false;
    if (part->base)
        plan_sides(pool, part);
    /* A difference is best taken on the same switches. A budget is on a variant as deployed. */
    if (part->base && scenario->company == COMPANY_UNSET && !has_error_budget(scenario))
        scenario->company = COMPANY_SIDE_BY_SIDE;
    for (int observer = 0; observer < OBSERVER_COUNT; observer++)
        scenario->passes[PASS_ACCURACY] =
            scenario->passes[PASS_ACCURACY] || scenario->observers[observer];
    EACH(budget, scenario->budgets) {
        if (by_work && (figures[budget->figure].pass == PASS_COST || is_on_pace(budget)))
            return REJECT(err,
                          "%s: --by %s times nothing, so it cannot check %s; use work, "
                          "helper_calls or instructions",
                          budget->where, part->policy.demands.by_replay ? BY_REPLAY : "work",
                          budget_metric(budget));
        if (!plan_budget(pool, scenario, as_given.variants, budget, err))
            return CONTEXT(err, "%s", budget->where);
    }
    if (part->base && !part->base->agent && !part->candidate->agent &&
        scenario_has_agents(scenario))
        return REJECT(err, "agents are timed in another way than these two sides, so their budgets "
                           "need a gate of their own");
    /* A broken budget on cost is explained by counts too. */
    scenario->passes[PASS_WORK] =
        scenario->passes[PASS_WORK] || (scenario->budgets.count && scenario->passes[PASS_COST]);
    scenario->rates_from = scenario->rates_from ? scenario->rates_from : as_given.rates_from;
    part->policy.with_agents = scenario_has_agents(scenario);
    part->policy.budgets = scenario->budgets.items;
    part->policy.budget_count = scenario->budgets.count;
    return scenario_fill_defaults(pool, scenario, err) &&
           object_maps_check_names(&scenario->setup, scenario->variants, err);
}

bool gate_check_budgets(struct pool *pool, const struct scenario *scenario,
                        const struct scenario_result *out, struct error *err)
{
    EACH(budget, scenario->budgets) {
        const struct variant_result *variant = result_variant(out, budget->variant.name);
        if (budget->program && !program_takes_part(result_program(variant, budget->program)))
            return REJECT(err, "%s: %s runs no program \"%s\"", budget->where, variant->name,
                          budget->program);
        if (budget->counter && !text_list_has(variant->bills, budget->counter))
            return REJECT(
                err, "%s: %s bills no %s in this run, only %s; choose the counters with --events",
                budget->where, variant->name, budget->counter,
                text_join(pool, variant->bills, ", "));
    }
    return true;
}
