#include "analysis/recommend.h"

#include "base/text.h"
#include "subject/agent/agent.h"

static bool can_win(const struct standing *standing)
{
    return standing->code == STANDING_QUALIFIES && !standing->cost_stopped_by &&
           !isnan(standing->cpu_fraction);
}

/* One that is scored on less wins only if none that is scored on more qualifies. */
static bool is_better_winner(const struct standing *standing, const struct standing *best)
{
    if (standing->breadth != best->breadth)
        return standing->breadth < best->breadth;
    return standing->cpu_fraction < best->cpu_fraction;
}

static bool is_closer(const struct standing *standing, const struct standing *best)
{
    if (standing->code != best->code)
        return standing->code > best->code;
    return standing->evidence.value < best->evidence.value;
}

static struct choice without_winner(const struct standing *closest, bool any_is_costed)
{
    if (!closest || closest->code == STANDING_NOT_SCORED)
        return (struct choice){.code = ADVICE_NO_ERRORS};

    struct choice choice = {ADVICE_STOPPED, closest->stopped_by, *closest};
    bool cost_is_void = caveat_with(CAVEAT_BIT(closest->cost_stopped_by), EFFECT_VOIDS);
    if (cost_is_void || closest->code == STANDING_QUALIFIES)
        choice.stopped_by = closest->cost_stopped_by;
    if (choice.stopped_by)
        return choice;

    if (!any_is_costed || closest->code == STANDING_QUALIFIES)
        choice.code = ADVICE_NO_COSTS;
    else
        choice.code =
            closest->code == STANDING_UNDECIDED ? ADVICE_UNDECIDED : ADVICE_NONE_QUALIFIES;
    return choice;
}

static struct choice choose(standing_list standings)
{
    const struct standing *winner = NULL;
    const struct standing *closest = NULL;
    bool any_is_costed = false;
    EACH(standing, standings) {
        if (can_win(standing) && (!winner || is_better_winner(standing, winner)))
            winner = standing;
        if (!closest || is_closer(standing, closest))
            closest = standing;
        any_is_costed = any_is_costed || !isnan(standing->cpu_fraction);
    }
    return winner ? (struct choice){ADVICE_USE, CAVEAT_NONE, *winner}
                  : without_winner(closest, any_is_costed);
}

static standing_list rates_of_agent(struct pool *pool, standing_list standings, const char *agent)
{
    standing_list rates = {0};
    EACH(standing, standings)
        if (standing->variant->agent.setting && text_equal(standing->variant->agent.name, agent))
            PUSH(pool, rates, *standing);
    return rates;
}

/* NULL unless the choice has a winner. */
static const char *setting_for(struct pool *pool, const struct choice *choice)
{
    if (choice->code != ADVICE_USE)
        return NULL;
    const struct variant_result *variant = choice->best.variant;
    const char *rate = variant->agent.setting
                           ? variant->agent.setting
                           : pool_printf(pool, KEPLER_RATE_SETTING "=%.0f", variant->kepler_rate);
    return choice->best.needs_idle_setting ? pool_printf(pool, "%s " KEPLER_IDLE_SETTING, rate)
                                           : rate;
}

static void advise_agents(struct pool *pool, standing_list by_time, struct recommendation *advice)
{
    text_list agents = {0};
    EACH(standing, by_time) {
        const struct agent_result *agent = &standing->variant->agent;
        if (!agent->setting || text_list_has(agents, agent->name))
            continue;
        struct choice choice = choose(rates_of_agent(pool, by_time, agent->name));
        PUSH(pool, agents, agent->name);
        PUSH(pool, advice->agents, (struct agent_advice){agent->name, setting_for(pool, &choice)});
    }
}

/*
 * What the real exporter showed takes the place of what its models did. An object comes last,
 * since it may have Kepler's layout and still be another program.
 */
static standing_list rates_of_kepler(struct pool *pool, standing_list by_time)
{
    standing_list models = {0};
    standing_list objects = {0};
    EACH(standing, by_time) {
        if (!is_kepler(standing->variant))
            continue;
        if (standing->variant->agent.name)
            return rates_of_agent(pool, by_time, standing->variant->agent.name);
        if (standing->variant->sha256)
            PUSH(pool, objects, *standing);
        else
            PUSH(pool, models, *standing);
    }
    return models.count ? models : objects;
}

static bool has_caveat(const struct result *result, enum caveat_code code)
{
    EACH(caveat, result->caveats)
        if (caveat->code == code)
            return true;
    return false;
}

/* Kepler splits energy by time, whatever counters it reads. */
static void advise_kepler(struct pool *pool, standing_list by_time, struct result *result)
{
    struct recommendation *advice = &result->recommendation;
    standing_list rates = rates_of_kepler(pool, by_time);
    if (!rates.count)
        return;
    if (!rates.items->variant->agent.name && has_caveat(result, CAVEAT_OTHER_COUNTERS)) {
        advice->for_kepler =
            (struct choice){.code = ADVICE_STOPPED, .stopped_by = CAVEAT_OTHER_COUNTERS};
        return;
    }

    advice->for_kepler = choose(rates);
    advice->kepler_setting = setting_for(pool, &advice->for_kepler);
}

void recommend(struct pool *pool, struct result *result)
{
    struct recommendation *advice = &result->recommendation;
    *advice = (struct recommendation){.max_error = advice->max_error, .by = advice->by};
    result->caveats = caveats_find(pool, result);
    if (result->gate.verdict || result->explains.count)
        return;

    struct question question = question_of(result, NULL);
    advice->standings = standings_for(pool, &question);
    advice->overall = choose(advice->standings);
    if (advice->overall.code == ADVICE_NO_ERRORS && !result->complete)
        advice->overall = (struct choice){.code = ADVICE_STOPPED, .stopped_by = CAVEAT_INCOMPLETE};
    if (advice->overall.code == ADVICE_USE)
        advice->variant = advice->overall.best.variant->name;

    question.by = TIME_METRIC;
    standing_list by_time = standings_for(pool, &question);
    advice->for_time = choose(by_time);
    advise_kepler(pool, by_time, result);
    advise_agents(pool, by_time, advice);
}

bool *recommend_wants_rounds(struct pool *pool, const struct result *result,
                             const struct scenario_result *scenario)
{
    struct question question = question_of(result, scenario);
    question.caveats = caveats_so_far(pool, result, scenario);
    standing_list as_asked = standings_for(pool, &question);
    question.by = TIME_METRIC;
    standing_list by_time = standings_for(pool, &question);

    bool *wanted = NEW_ARRAY(pool, bool, scenario->variants.count);
    for (size_t i = 0; i < scenario->variants.count; i++)
        wanted[i] = as_asked.items[i].wants_rounds || by_time.items[i].wants_rounds;
    return wanted;
}
