#include "analysis/recommend.h"

#include "base/text.h"
#include "subject/agent.h"

#include <sys/param.h>

/* Among those that `competes` lets in, which is given `group`. NULL if none qualifies. */
static const struct standing *cheapest(standing_list standings, double max_error,
                                       bool (*competes)(const struct standing *, const char *),
                                       const char *group)
{
    const struct standing *best = NULL;
    EACH(standing, standings)
        if (standing->error_bound <= max_error && competes(standing, group) &&
            !standing->cost_unproven && (!best || standing->cost < best->cost))
            best = standing;
    return best;
}

/* How much of what is judged it is scored on. Only those with the most compete for the first place.
 */
static const char *const breadths[] = {"all", "time only", "by cgroup"};

static size_t breadth_of(const struct standing *standing)
{
    return standing->variant->agent.by_cgroup ? 2 : standing->time_only;
}

static bool has_breadth(const struct standing *standing, const char *breadth)
{
    return breadths[breadth_of(standing)] == breadth;
}

static const char *widest_breadth(standing_list standings)
{
    size_t widest = COUNT_OF(breadths) - 1;
    EACH(standing, standings)
        widest = MIN(widest, breadth_of(standing));
    return breadths[widest];
}

static bool is_kepler_rate(const struct standing *standing, const char *unused)
{
    (void)unused;
    return !isnan(standing->variant->kepler_rate);
}

static bool is_rate_of(const struct standing *standing, const char *agent)
{
    return standing->variant->agent.setting && text_equal(standing->variant->agent.name, agent);
}

static const char *marked_name(struct pool *pool, const struct standing *standing)
{
    const struct variant_result *variant = standing->variant;
    return pool_printf(
        pool, "%s%s%s", variant->name,
        variant->cost.lower_bound ? " (whose cost is a lower bound)" : "",
        breadth_of(standing) ? pool_printf(pool, " (%s)", breadths[breadth_of(standing)]) : "");
}

static const char *why_none(struct pool *pool, const struct result *result, standing_list standings,
                            const char *by)
{
    bool scored = false;
    bool informative = false;
    bool bounded = false;
    bool timed = false;
    EACH(scenario, result->scenarios) {
        EACH(variant, scenario->variants)
            timed = timed || !isnan(variant->cost.cpu_fraction.value) ||
                    !isnan(variant->cost.ns_per_call.value);
        scored = scored || !isnan(scenario->truth.cpu_ns);
        informative = informative || scenario->informative;
    }
    EACH(standing, standings)
        bounded = bounded || !isnan(standing->error_bound);
    if (result_is_emulated(result))
        return "cost measured under emulation is meaningless";
    if (!scored)
        return "error was not measured";
    if (!timed)
        return "only accuracy was measured, and choosing needs cost too";
    if (!informative)
        return "no scenario was informative";
    if (!standings.count && !text_equal(by, BY_ALL) && !text_equal(by, TIME_METRIC))
        return pool_printf(
            pool, "no variant has a cost and an error in %s, of which a round must have %d events",
            by, LEAST_EVENTS);
    if (!standings.count)
        return "no variant has both a cost and an error in every informative scenario";
    return bounded ? NULL : "one round gives no interval";
}

static const char *frontier_sentence(struct pool *pool, standing_list standings)
{
    text_list names = {0};
    EACH(standing, standings)
        if (standing->on_frontier)
            PUSH(pool, names, marked_name(pool, standing));
    return pool_printf(pool, "Not beaten on both cost and error: %s.",
                       text_join(pool, names, ", "));
}

static const char *advise_kepler(struct pool *pool, standing_list standings,
                                 struct recommendation *advice)
{
    const struct standing *best = cheapest(standings, advice->max_error, is_kepler_rate, NULL);
    if (best) {
        advice->kepler_setting =
            pool_printf(pool, KEPLER_RATE_SETTING "=%.0f", best->variant->kepler_rate);
        return pool_printf(pool, " For Kepler, set %s.", advice->kepler_setting);
    }
    EACH(standing, standings)
        if (advice->variant && is_kepler_rate(standing, NULL))
            return " None of the Kepler rates measured qualifies.";
    return "";
}

/* What the real Kepler showed takes the place of what its models did. */
static const char *advise_settings(struct pool *pool, standing_list standings,
                                   struct recommendation *advice)
{
    text_list agents = {0};
    text_list clauses = {0};
    bool real_kepler = false;
    EACH(standing, standings) {
        const struct agent_result *agent = &standing->variant->agent;
        if (!agent->setting || text_list_has(agents, agent->name))
            continue;
        const struct standing *best =
            cheapest(standings, advice->max_error, is_rate_of, agent->name);
        const char *setting = best ? best->variant->agent.setting : NULL;
        PUSH(pool, agents, agent->name);
        PUSH(pool, advice->agents, (struct agent_advice){agent->name, setting});
        PUSH(pool, clauses,
             setting ? pool_printf(pool, " For %s, set %s.", agent->name, setting)
                     : pool_printf(pool, " For %s, none of the rates measured qualifies.",
                                   agent->name));
        if (!real_kepler && text_starts(agent->setting, KEPLER_RATE_SETTING "=")) {
            real_kepler = true;
            advice->kepler_setting = setting;
        }
    }
    return pool_printf(pool, "%s%s", real_kepler ? "" : advise_kepler(pool, standings, advice),
                       text_join(pool, clauses, ""));
}

/* What a user can take home. The paths are where `make install` puts them, beneath its prefix. */
static const char *files_sentence(const struct variant_result *variant)
{
    if (!variant || !text_equal(variant->kind, "own"))
        return "";
    const char *spec = variant->spec ? variant->spec : variant->name;
    if (text_equal(spec, "exact"))
        return " It is include/switchmark/adaptive.h with a budget of 0.";
    return text_starts(spec, "adaptive") ? " It is include/switchmark/adaptive.h, and for "
                                           "Kepler share/switchmark/kepler.bpf.o."
                                         : "";
}

static const char *time_alone_sentence(struct pool *pool, const struct result *result,
                                       const struct recommendation *advice)
{
    if (!text_equal(advice->by, BY_ALL))
        return "";
    standing_list standings = standings_overall(pool, result, TIME_METRIC);
    const struct standing *best =
        cheapest(standings, advice->max_error, has_breadth, widest_breadth(standings));
    return best && !text_equal(best->variant->name, advice->variant)
               ? pool_printf(pool, " For time alone, use %s.", marked_name(pool, best))
               : "";
}

static const char *unproven_sentence(struct pool *pool, standing_list standings,
                                     const struct standing *best, double max_error)
{
    text_list names = {0};
    EACH(standing, standings)
        if (standing->cost_unproven && standing->error_bound <= max_error &&
            !(best && best->cost <= standing->cost))
            PUSH(pool, names, standing->variant->name);
    return names.count
               ? pool_printf(
                     pool,
                     " Left out, for a cost that is a lower bound with no slowdown measured: %s.",
                     text_join(pool, names, ", "))
               : "";
}

static const char *judged_phrase(struct pool *pool, const struct result *result,
                                 standing_list standings, const char *by)
{
    text_list metrics = {0};
    PUSH(pool, metrics, text_equal(by, BY_ALL) ? TIME_METRIC : by);
    EACH(scenario, result->scenarios) {
        text_list counters = standing_judged_counters(pool, scenario);
        EACH(counter, counters)
            if (scenario->informative && text_equal(by, BY_ALL) &&
                widest_breadth(standings) == breadths[0])
                text_list_add_new(pool, &metrics, *counter);
    }
    const char *last = metrics.items[--metrics.count];
    return metrics.count ? pool_printf(pool, "%s and %s", text_join(pool, metrics, ", "), last)
                         : last;
}

struct recommendation recommend(struct pool *pool, const struct result *result, double max_error,
                                const char *by)
{
    struct recommendation advice = {.max_error = max_error, .by = by};
    if (result->gate.verdict || result->explains.count)
        return advice;
    standing_list standings = standings_overall(pool, result, by);
    const char *obstacle = why_none(pool, result, standings, by);
    if (obstacle) {
        advice.summary = pool_printf(pool, "No recommendation: %s.", obstacle);
        return advice;
    }
    const struct standing *best =
        cheapest(standings, max_error, has_breadth, widest_breadth(standings));
    const char *rule =
        pool_printf(pool, "share error in %s, to the top of its interval, stays within %g%%.",
                    judged_phrase(pool, result, standings, by), max_error * 100);
    advice.variant = best ? best->variant->name : NULL;
    advice.frontier = frontier_sentence(pool, standings);
    const char *settings = advise_settings(pool, standings, &advice);
    advice.summary = pool_printf(
        pool, "%s%s%s%s%s",
        best ? pool_printf(pool, "Use %s: the cheapest variant whose %s", marked_name(pool, best),
                           rule)
             : pool_printf(pool, "No variant qualifies: there is none whose %s", rule),
        files_sentence(best ? best->variant : NULL), time_alone_sentence(pool, result, &advice),
        unproven_sentence(pool, standings, best, max_error), settings);
    return advice;
}
