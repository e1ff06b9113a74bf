#include "analysis/caveats.h"

#include "analysis/cost.h"
#include "analysis/rounds.h"
#include "analysis/work.h"
#include "base/text.h"

#define MOST_BACKGROUND 0.10
#define MOST_STOLEN 0.01
#define MOST_LOST_SWITCHES 0.001
#define LEAST_RUNNING 0.99
/* A counter that is read at switches misses a little at the edges. */
#define MOST_UNCONFIRMED 0.05

/* Which figures a caveat bears on. */
enum reach {
    REACH_ALL,
    REACH_MEASURED, /* all but counts, which nothing around them can disturb */
    REACH_TIMED,
    REACH_ERRORS,
    REACH_ONE_COUNTER, /* the errors in the counter that it is about */
    REACH_SHARE,
    REACH_CPU_FRACTION,
};

static const struct {
    enum effect effect;
    enum reach reach;
} rules[CAVEAT_COUNT] = {
    [CAVEAT_INCOMPLETE] = {EFFECT_VOIDS, REACH_ALL},
    [CAVEAT_EMULATED] = {EFFECT_VOIDS, REACH_TIMED},
    [CAVEAT_AGENT_FAILED] = {EFFECT_VOIDS, REACH_ALL},
    [CAVEAT_SUSPECT_TRUTH] = {EFFECT_VOIDS, REACH_ERRORS},
    [CAVEAT_CPUS_CHANGED] = {EFFECT_VOIDS, REACH_MEASURED},
    [CAVEAT_UNEVEN_COUNTER] = {EFFECT_VOIDS, REACH_ONE_COUNTER},
    [CAVEAT_UNINFORMATIVE] = {EFFECT_READS_LOW, REACH_SHARE},
    [CAVEAT_LOWER_BOUND] = {EFFECT_READS_LOW, REACH_CPU_FRACTION},
    [CAVEAT_SIDE_BY_SIDE] = {EFFECT_QUALIFIES, REACH_ERRORS},
    [CAVEAT_OTHER_COUNTERS] = {EFFECT_QUALIFIES, REACH_MEASURED},
    [CAVEAT_MULTIPLEXED] = {EFFECT_QUALIFIES, REACH_ONE_COUNTER},
    [CAVEAT_UNCONFIRMED_COUNTER] = {EFFECT_QUALIFIES, REACH_ONE_COUNTER},
    [CAVEAT_LOST_SWITCHES] = {EFFECT_QUALIFIES, REACH_ERRORS},
    [CAVEAT_LOST_RECORDS] = {EFFECT_QUALIFIES, REACH_MEASURED},
    [CAVEAT_COUNTERS_FELL] = {EFFECT_QUALIFIES, REACH_ERRORS},
    [CAVEAT_SKIPPED_CALLS] = {EFFECT_QUALIFIES, REACH_MEASURED},
    [CAVEAT_FEW_CALLS] = {EFFECT_QUALIFIES, REACH_TIMED},
    [CAVEAT_PROGRAM_LEFT_OUT] = {EFFECT_QUALIFIES, REACH_TIMED},
    [CAVEAT_MAIN_PATH] = {EFFECT_QUALIFIES, REACH_ALL},
    [CAVEAT_OTHER_PROGRAMS] = {EFFECT_QUALIFIES, REACH_MEASURED},
    [CAVEAT_BACKGROUND_LOAD] = {EFFECT_QUALIFIES, REACH_MEASURED},
    [CAVEAT_STOLEN_TIME] = {EFFECT_QUALIFIES, REACH_MEASURED},
};

struct finder {
    struct pool *pool;
    const struct result *result;
    const struct scenario_result *scenario;
    const struct variant_result *variant;
    caveat_list found;
};

static void add_if(struct finder *finder, bool holds, enum caveat_code code, const char *about,
                   double amount)
{
    if (holds)
        PUSH(finder->pool, finder->found,
             (struct caveat){code, finder->scenario, finder->variant, about, amount});
}

/* A gate's two sides are meant to see the same switches, and to read every counter. */
static bool gives_advice(const struct result *result)
{
    return !result->gate.verdict && !result->explains.count;
}

static double lost_part(const struct scenario_result *scenario)
{
    if (scenario->timeline.source)
        return (scenario->lost_switches + scenario->timeline.dropped) / scenario->timeline.switches;
    double wall_ns = 0;
    EACH(round, scenario->rounds)
        wall_ns += round->wall_ns;
    return scenario->lost_switches / (scenario->switches_per_s * wall_ns / 1e9);
}

/* Where `exact` stands in for truth, a counter that the workload inherited checks its total. */
static bool is_unconfirmed(const struct scenario_result *scenario,
                           const struct counter_result *counter)
{
    double gap = fabs(counter->exact_total - counter->inherited_total);
    return scenario->complete && scenario->rounds.count &&
           result_variant(scenario, counter->scored_against) && isnan(scenario->timeline.phases) &&
           !(gap <= MOST_UNCONFIRMED * counter->inherited_total);
}

static void find_in_rounds(struct finder *finder)
{
    const struct scenario_result *scenario = finder->scenario;
    bool has_truth = !isnan(scenario->truth.cpu_ns);
    double lost = lost_part(scenario);
    add_if(finder, scenario->truth.suspect, CAVEAT_SUSPECT_TRUTH, NULL, NAN);
    add_if(finder, has_truth && !scenario->informative, CAVEAT_UNINFORMATIVE, NULL, NAN);
    add_if(finder, scenario->conditions.side_by_side && gives_advice(finder->result),
           CAVEAT_SIDE_BY_SIDE, NULL, NAN);
    add_if(finder, lost > MOST_LOST_SWITCHES, CAVEAT_LOST_SWITCHES, NULL, lost);

    EACH(counter, scenario->counter_details) {
        add_if(finder, counter->uneven, CAVEAT_UNEVEN_COUNTER, counter->name, NAN);
        add_if(finder, counter->running_fraction < LEAST_RUNNING, CAVEAT_MULTIPLEXED, counter->name,
               counter->running_fraction);
        add_if(finder, is_unconfirmed(scenario, counter), CAVEAT_UNCONFIRMED_COUNTER, counter->name,
               counter->exact_total / counter->inherited_total);
    }
}

static void find_in_conditions(struct finder *finder)
{
    const struct conditions *conditions = &finder->scenario->conditions;
    add_if(finder, conditions->cpus_changed, CAVEAT_CPUS_CHANGED, NULL, NAN);
    add_if(finder, conditions->other_programs.count, CAVEAT_OTHER_PROGRAMS, NULL,
           (double)conditions->other_programs.count);
    add_if(finder, conditions->background_fraction > MOST_BACKGROUND, CAVEAT_BACKGROUND_LOAD, NULL,
           conditions->background_fraction);
    add_if(finder, conditions->stolen_fraction > MOST_STOLEN, CAVEAT_STOLEN_TIME, NULL,
           conditions->stolen_fraction);
}

/* Kepler reads hardware counters where there is a PMU. Elsewhere it tries to, and gets none. */
static bool reads_other_counters_than_kepler(const struct finder *finder)
{
    const struct scenario_result *scenario = finder->scenario;
    const struct variant_result *variant = finder->variant;
    bool stands_for_kepler = !isnan(variant->kepler_rate) && result_is_scored(variant) &&
                             !isnan(variant->cost.cpu_fraction.value);
    if (!stands_for_kepler || !gives_advice(finder->result))
        return false;
    if (scenario->conditions.has_pmu)
        return !text_equal(scenario->counters, "hardware");
    return !scenario->conditions.kepler_reads_in_vain;
}

/* In Kepler's design, CPUs race to enter one process and to delete the idle task's start. */
static bool is_expected(const struct failure *failure)
{
    return text_equal(failure->cause, "EEXIST") || text_equal(failure->operation, "map delete");
}

static void find_in_variant(struct finder *finder)
{
    SCOPED_POOL(pool);
    const struct variant_result *variant = finder->variant;
    const struct cost *cost = &variant->cost;
    size_t short_slots = cost_short_slots(cost_slots(pool, finder->scenario->slots, variant->name));
    add_if(finder, cost->lower_bound && !isnan(cost->cpu_fraction.value), CAVEAT_LOWER_BOUND, NULL,
           NAN);
    add_if(finder, short_slots, CAVEAT_FEW_CALLS, NULL, (double)short_slots);
    add_if(finder, cost->recursion_misses > 0, CAVEAT_SKIPPED_CALLS, NULL, cost->recursion_misses);
    add_if(finder, reads_other_counters_than_kepler(finder), CAVEAT_OTHER_COUNTERS, NULL, NAN);
    add_if(finder, variant->agent.failure, CAVEAT_AGENT_FAILED, NULL, NAN);
    add_if(finder, variant->agent.falls > 0, CAVEAT_COUNTERS_FELL, NULL, variant->agent.falls);
    add_if(finder, variant->agent.by_cgroup && rounds_have_one_cgroup(finder->scenario),
           CAVEAT_UNINFORMATIVE, NULL, NAN);

    EACH(failure, variant->failures)
        add_if(finder, !is_expected(failure), CAVEAT_LOST_RECORDS,
               pool_printf(finder->pool, "%s: %s", failure->operation, failure->cause),
               failure->count);

    EACH(program, variant->programs) {
        /* A replay says that once, in its notes, and not for each of a hundred rates. */
        add_if(finder,
               text_equal(program->role, ROLE_UNUSABLE) && !finder->scenario->timeline.source,
               CAVEAT_PROGRAM_LEFT_OUT, program->name, NAN);
        /* Our own variants need nothing of a loader. */
        add_if(finder, variant->sha256 && work_missed_main_path(program, NULL), CAVEAT_MAIN_PATH,
               program->name, NAN);
    }
}

static void find_in_scenario(struct finder *finder, const struct scenario_result *scenario)
{
    finder->scenario = scenario;
    finder->variant = NULL;
    find_in_rounds(finder);
    find_in_conditions(finder);
    EACH(variant, scenario->variants) {
        finder->variant = variant;
        find_in_variant(finder);
    }
}

caveat_list caveats_find(struct pool *pool, const struct result *result)
{
    struct finder finder = {.pool = pool, .result = result};
    add_if(&finder, !result->complete, CAVEAT_INCOMPLETE, NULL, NAN);
    add_if(&finder, result_is_emulated(result), CAVEAT_EMULATED, NULL, NAN);
    EACH(scenario, result->scenarios)
        find_in_scenario(&finder, scenario);
    return finder.found;
}

caveat_list caveats_so_far(struct pool *pool, const struct result *result,
                           const struct scenario_result *scenario)
{
    struct finder finder = {.pool = pool, .result = result};
    find_in_scenario(&finder, scenario);
    return finder.found;
}

static bool reaches(const struct caveat *caveat, const struct figure *figure, const char *metric)
{
    switch (rules[caveat->code].reach) {
    case REACH_MEASURED:
        return figure->pass != PASS_WORK;
    case REACH_TIMED:
        return figure->pass != PASS_WORK && figure->pass != PASS_ACCURACY;
    case REACH_ERRORS:
        return figure->pass == PASS_ACCURACY;
    case REACH_ONE_COUNTER:
        return figure->home == HOME_ERROR && text_equal(caveat->about, metric);
    case REACH_SHARE:
        return figure == &figures[FIGURE_SHARE];
    case REACH_CPU_FRACTION:
        return figure == &figures[FIGURE_CPU_FRACTION];
    default:
        return true;
    }
}

static bool is_about(const struct caveat *caveat, const struct scenario_result *scenario,
                     const struct variant_result *variant)
{
    return (!caveat->scenario || caveat->scenario == scenario) &&
           (!caveat->variant || caveat->variant == variant);
}

caveat_set caveats_on(caveat_list caveats, const struct scenario_result *scenario,
                      const struct figure *figure, struct figure_owner owner)
{
    caveat_set set = 0;
    EACH(caveat, caveats)
        if (is_about(caveat, scenario, owner.variant) && reaches(caveat, figure, owner.metric))
            set |= CAVEAT_BIT(caveat->code);
    return set;
}

caveat_set caveats_of(caveat_list caveats, const struct scenario_result *scenario,
                      const struct variant_result *variant)
{
    caveat_set set = 0;
    EACH(caveat, caveats)
        if (is_about(caveat, scenario, variant))
            set |= CAVEAT_BIT(caveat->code);
    return set;
}

enum caveat_code caveat_with(caveat_set caveats, enum effect effect)
{
    for (enum caveat_code code = CAVEAT_NONE + 1; code < CAVEAT_COUNT; code++)
        if (caveats & CAVEAT_BIT(code) && rules[code].effect == effect)
            return code;
    return CAVEAT_NONE;
}

effect_set caveat_effects(caveat_set caveats)
{
    effect_set effects = 0;
    for (enum caveat_code code = CAVEAT_NONE + 1; code < CAVEAT_COUNT; code++)
        if (caveats & CAVEAT_BIT(code))
            effects |= BIT(rules[code].effect);
    return effects;
}

enum caveat_code caveat_that_stopped(caveat_set caveats, struct decision decision)
{
    if (decision.stopped_by == EFFECT_QUALIFIES)
        return CAVEAT_NONE;
    return caveat_with(caveats, decision.stopped_by);
}
