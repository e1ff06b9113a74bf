#include "analysis/recommend.h"

#include "base/text.h"
#include "subject/agent.h"

struct standing {
    const struct variant_result *variant;
    double cost;        /* CPU fraction */
    double error;       /* share */
    double error_bound; /* the upper end of its interval */
};

typedef LIST(struct standing) standing_list;

static struct standing standing_in(const struct variant_result *variant)
{
    if (!variant)
        return (struct standing){NULL, NAN, NAN, NAN};
    struct estimate share =
        result_score(variant, result_main_scope(variant), TIME_METRIC, SCORE_SHARE);
    return (struct standing){variant, variant->cost.cpu_fraction.value, share.value, share.high};
}

static bool beats(struct standing left, struct standing right)
{
    return left.cost < right.cost && left.error < right.error &&
           result_main_scope(left.variant) == result_main_scope(right.variant);
}

bool recommend_on_frontier(const struct scenario_result *scenario,
                           const struct variant_result *variant)
{
    struct standing own = standing_in(variant);
    EACH(other, scenario->variants)
        if (beats(standing_in(other), own))
            return false;
    return !isnan(own.cost) && !isnan(own.error);
}

static double worst(double left, double right)
{
    return isnan(left) || isnan(right) ? NAN : fmax(left, right);
}

/* Mean cost and worst error over the informative scenarios; NAN if it is missing from one. */
static struct standing overall_standing(const struct result *result,
                                        const struct variant_result *variant)
{
    struct standing overall = {variant, 0, 0, 0};
    double count = 0;
    EACH(scenario, result->scenarios) {
        if (!scenario->informative)
            continue;
        struct standing here = standing_in(result_variant(scenario, variant->name));
        overall.cost += here.cost;
        overall.error = worst(overall.error, here.error);
        overall.error_bound = worst(overall.error_bound, here.error_bound);
        count++;
    }
    overall.cost /= count;
    return overall;
}

static standing_list contenders(struct pool *pool, const struct result *result)
{
    standing_list standings = {0};
    EACH(scenario, result->scenarios) {
        if (!scenario->informative)
            continue;
        EACH(variant, scenario->variants) {
            struct standing standing = overall_standing(result, variant);
            if (!isnan(standing.cost) && !isnan(standing.error))
                PUSH(pool, standings, standing);
        }
        break;
    }
    return standings;
}

/* Among those that `competes` lets in, which is given `group`. NULL if none qualifies. */
static const struct standing *
cheapest(standing_list standings, double max_error,
         bool (*competes)(const struct variant_result *, const char *), const char *group)
{
    const struct standing *best = NULL;
    EACH(standing, standings)
        if (standing->error_bound <= max_error && competes(standing->variant, group) &&
            (!best || standing->cost < best->cost))
            best = standing;
    return best;
}

static bool is_scored_by(const struct variant_result *variant, const char *scope)
{
    return text_equal(scope_names[result_main_scope(variant)], scope);
}

static bool is_kepler_rate(const struct variant_result *variant, const char *unused)
{
    (void)unused;
    return !isnan(variant->kepler_rate);
}

static bool is_rate_of(const struct variant_result *variant, const char *agent)
{
    return variant->agent.setting && text_equal(variant->agent.name, agent);
}

/* An error by cgroup is the smaller for what cancels within each, so it counts only among its like.
 */
static const char *finest_scope(standing_list standings)
{
    EACH(standing, standings)
        if (result_main_scope(standing->variant) == SCOPE_PROCESS)
            return scope_names[SCOPE_PROCESS];
    return scope_names[SCOPE_CGROUP];
}

static const char *marked_name(struct pool *pool, const struct variant_result *variant)
{
    return pool_printf(pool, "%s%s%s", variant->name,
                       variant->cost.lower_bound ? " (whose cost is a lower bound)" : "",
                       variant->agent.by_cgroup ? " (scored by cgroup)" : "");
}

static const char *why_none(const struct result *result, standing_list standings)
{
    bool scored = false;
    bool informative = false;
    bool bounded = false;
    bool timed = false;
    EACH(scenario, result->scenarios) {
        EACH(variant, scenario->variants)
            timed = timed || !isnan(variant->cost.cpu_fraction.value);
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
        return "this result has errors, but no timed costs";
    if (!informative)
        return "no scenario was informative";
    if (!standings.count)
        return "no variant has both a cost and an error in every informative scenario";
    return bounded ? NULL : "one round gives no interval";
}

static const char *frontier_sentence(struct pool *pool, standing_list standings)
{
    text_list names = {0};
    EACH(standing, standings) {
        bool beaten = false;
        EACH(other, standings)
            beaten = beaten || beats(*other, *standing);
        if (!beaten)
            PUSH(pool, names, marked_name(pool, standing->variant));
    }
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
        if (advice->variant && is_kepler_rate(standing->variant, NULL))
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

struct recommendation recommend(struct pool *pool, const struct result *result, double max_error)
{
    struct recommendation advice = {.max_error = max_error};
    if (result->gate.verdict || result->explains.count)
        return advice;
    standing_list standings = contenders(pool, result);
    const char *obstacle = why_none(result, standings);
    if (obstacle) {
        advice.summary = pool_printf(pool, "No recommendation: %s.", obstacle);
        return advice;
    }
    const struct standing *best =
        cheapest(standings, max_error, is_scored_by, finest_scope(standings));
    advice.variant = best ? best->variant->name : NULL;
    const char *settings = advise_settings(pool, standings, &advice);
    advice.frontier = frontier_sentence(pool, standings);
    advice.summary =
        best ? pool_printf(pool,
                           "Use %s: the cheapest variant whose share error, to the top of its "
                           "interval, stays within %g%%.%s",
                           marked_name(pool, best->variant), max_error * 100, settings)
             : pool_printf(pool,
                           "No variant qualifies: none has a share error that, to the top of its "
                           "interval, stays within %g%%.%s",
                           max_error * 100, settings);
    return advice;
}
