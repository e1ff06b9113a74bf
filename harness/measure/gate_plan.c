/* Before a gate: which variants and passes it needs. After it: the verdict in words. */
#include "measure/gate.h"

#include "analysis/verdict.h"
#include "base/clock.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>

static bool is_cost_metric(enum budget_metric metric)
{
    return metric <= BUDGET_CPU_FRACTION;
}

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

static bool plan_budget(struct pool *pool, struct scenario *scenario, spec_list listed,
                        struct budget *budget, struct error *err)
{
    const char *metric = budget_metric_names[budget->metric];
    const struct variant_spec *spec = find_same(scenario->variants, &budget->variant);
    if (!spec && !(spec = find_same(listed, &budget->variant)))
        return REJECT(err, "the budget names %s, which is not among the variants measured",
                      budget->variant.name);
    budget->variant = *spec;
    spec = &budget->variant;
    if (!is_cost_metric(budget->metric) && spec->totals == TOTALS_NONE)
        return REJECT(err, "%s has no %s: %s", spec->name, metric,
                      spec->why_no_totals ? spec->why_no_totals : "it attributes nothing");
    if (budget->metric < BUDGET_CPU_FRACTION && !spec_has_switch_program(spec))
        return REJECT(err, "%s has no %s: it has no switch program", spec->name, metric);
    scenario->passes[is_cost_metric(budget->metric) ? PASS_COST : PASS_ACCURACY] = true;
    return scenario_add_variant(pool, scenario, *spec, err) &&
           (budget->metric != BUDGET_COST_VS_PROBE || add_baseline(pool, scenario, spec, err));
}

static bool compares_error(const struct gate_options *options)
{
    return options->base && options->base->totals != TOTALS_NONE &&
           options->candidate->totals != TOTALS_NONE;
}

bool gate_plan(struct pool *pool, struct scenario *scenario, const struct gate_options *options,
               struct error *err)
{
    struct scenario as_given = *scenario;
    if (!scenario_settle(pool, &as_given, err))
        return false;
    if (!options->base && !scenario->budgets.count)
        return REJECT(
            err, "%s has no budgets, so there is nothing to check; give --base and --candidate",
            scenario->name);
    /* Rounds are cut so that five fit the third of the time that comparing errors may take. */
    if (options->base && !scenario->budgets.count && scenario->duration_ns != DURATION_ONCE)
        scenario->duration_ns =
            MIN(scenario->duration_ns, MAX(options->time_limit_ns / 20, SECOND_NS));
    scenario->variants = (spec_list){0};
    memset(scenario->passes, 0, sizeof scenario->passes);
    if (options->base) {
        if (!spec_has_switch_program(options->base) || !spec_has_switch_program(options->candidate))
            return REJECT(err, "base and candidate must each have a switch program, whose ns per "
                               "call is compared");
        scenario->rates_from = "--base and --candidate";
        scenario->passes[PASS_COST] = true;
        scenario->passes[PASS_ACCURACY] = as_given.passes[PASS_ACCURACY] && compares_error(options);
        PUSH(pool, scenario->variants, *options->base);
        PUSH(pool, scenario->variants, *options->candidate);
    }
    for (int observer = 0; observer < OBSERVER_COUNT; observer++)
        scenario->passes[PASS_ACCURACY] =
            scenario->passes[PASS_ACCURACY] || scenario->observers[observer];
    EACH(budget, scenario->budgets)
        if (!plan_budget(pool, scenario, as_given.variants, budget, err))
            return CONTEXT(err, "%s", budget->where);
    scenario->rates_from = scenario->rates_from ? scenario->rates_from : as_given.rates_from;
    return scenario_settle(pool, scenario, err);
}

size_t gate_check_count(const struct scenario *scenario, const struct gate_options *options)
{
    bool with_error = scenario->passes[PASS_ACCURACY] && compares_error(options);
    size_t counters = scenario->counters == COUNTERS_NONE ? 0 : COUNTER_MAX;
    return scenario->budgets.count + (options->base ? 1 : 0) + (with_error ? 2 + counters : 0);
}

static const char *cost_clause(struct pool *pool, const struct check *check, bool name_scenario)
{
    const char *interval = isnan(check->low)
                               ? "no interval"
                               : pool_printf(pool, "%+.1f%% to %+.1f%%", 100 * (check->low - 1),
                                             100 * (check->high - 1));
    return pool_printf(pool, "%s%s%sthe candidate costs %+.1f%% per call (%s; margin %g%%), %s",
                       name_scenario ? "on " : "", name_scenario ? check->scenario : "",
                       name_scenario ? " " : "", 100 * (check->value - 1), interval,
                       100 * (check->limit - 1), check->note);
}

void gate_conclude(struct pool *pool, struct result *result, const struct gate_options *options)
{
    struct gate *gate = &result->gate;
    text_list clauses = {0};
    size_t budgets_met = 0;
    text_list unresolved = {0};
    text_list undecided = {0};
    EACH(check, gate->checks) {
        bool open = text_equal(check->verdict, VERDICT_INCONCLUSIVE);
        if (text_equal(check->name, "cost"))
            PUSH(pool, clauses, cost_clause(pool, check, result->scenarios.count > 1));
        else if (text_equal(check->verdict, VERDICT_REGRESSION))
            PUSH(pool, clauses,
                 check->advisory ? pool_printf(pool, "its %s is worse by %.1f points", check->name,
                                               100 * check->value)
                                 : pool_printf(pool, "%s breaks its budget", check->name));
        else if (open && check->advisory)
            text_list_add_new(pool, &unresolved, check->name);
        else if (open)
            text_list_add_new(pool, &undecided, check->name);
        else
            budgets_met += !check->advisory;
    }
    gate->verdict = verdict_overall(gate->checks);
    if (undecided.count)
        PUSH(pool, clauses,
             pool_printf(pool, "%s could not be resolved", text_join(pool, undecided, ", ")));
    if (budgets_met)
        PUSH(
            pool, clauses,
            pool_printf(pool, "%zu budget%s met", budgets_met, budgets_met == 1 ? " is" : "s are"));
    if (unresolved.count && !text_equal(gate->verdict, VERDICT_REGRESSION))
        PUSH(pool, clauses,
             pool_printf(pool, "a difference in error (%s) could not be resolved, so cost decides",
                         text_join(pool, unresolved, ", ")));
    if (options->base) {
        gate->base = options->base->name;
        gate->candidate = options->candidate->name;
        gate->identical = spec_same(options->base, options->candidate, NULL);
        if (!compares_error(options))
            PUSH(pool, clauses, "error was not compared, as one side's totals cannot be read");
        if (gate->identical)
            PUSH(pool, clauses, "both sides are the same bytes with the same settings");
    }
    gate->summary = pool_printf(pool, "%s.", text_join(pool, clauses, "; "));
}
