#include "scenario/scenario.h"

#include "base/clock.h"
#include "base/text.h"
#include "subject/object/object_maps.h"
#include "subject/object/roles.h"

#include <string.h>
#include <sys/param.h>

#define DEFAULT_ROUNDS 3
#define DEFAULT_BLOCKS 12
/* An agent's slot takes seconds. */
#define DEFAULT_BLOCKS_WITH_AGENTS 6

const char *budget_metric(const struct budget *budget)
{
    return budget->measure ? budget->measure : figures[budget->figure].name;
}

struct scenario scenario_defaults(const char *name)
{
    return (struct scenario){
        .name = name,
        .duration_ns = 3 * SECOND_NS,
        .timeout_ns = 3600 * SECOND_NS,
        .start_limit_ns = 20 * SECOND_NS,
        .interval_ns = 3 * SECOND_NS,
        .slot_ns = 100 * MILLISECOND_NS,
        .short_slot_ns = 50 * MILLISECOND_NS,
        .map_entries = KEPLER_MAP_ENTRIES,
    };
}

bool scenario_add_variant(struct pool *pool, struct scenario *scenario, struct variant_spec spec,
                          struct error *err)
{
    EACH(listed, scenario->variants)
        if (text_equal(listed->name, spec.name))
            return text_equal(spec_text(listed), spec_text(&spec)) ||
                   REJECT(err, "\"%s\" names both %s and %s", spec.name, spec_text(listed),
                          spec_text(&spec));
    if (scenario->variants.count >= VARIANTS_LIMIT)
        return REJECT(err, "more than the limit of %d variants", VARIANTS_LIMIT);
    PUSH(pool, scenario->variants, spec);
    return true;
}

static bool add_default_variants(struct pool *pool, struct scenario *scenario, struct error *err)
{
    static const char *const names[] = {"probe", "sampled:10", "sampled:100", "sampled:1000",
                                        "exact"};
    scenario->rates_from = scenario->setup.agents.count ? "the list of agents" : "the default list";
    EACH(agent, scenario->setup.agents)
        PUSH(pool, scenario->variants, spec_of_agent(pool, *agent, NULL));
    if (scenario->variants.count)
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!spec_parse(pool, names[i], NULL, NULL, ADD(pool, scenario->variants), err))
            return false;
    return true;
}

/* Net cost needs `empty` in every block. It leads the list, as the floor. */
static bool add_empty(struct pool *pool, struct scenario *scenario, struct error *err)
{
    spec_list variants = {0};
    EACH(spec, scenario->variants)
        if (spec_is(spec, "empty"))
            return true;
    if (!spec_parse(pool, "empty", NULL, NULL, ADD(pool, variants), err))
        return false;
    EACH(spec, scenario->variants)
        PUSH(pool, variants, *spec);
    scenario->variants = variants;
    return true;
}

bool scenario_counts_progress(const struct scenario *scenario)
{
    EACH(workload, scenario->workloads)
        if (workload->progress.kind != PROGRESS_NONE)
            return true;
    return false;
}

bool scenario_has_measures(const struct scenario *scenario)
{
    EACH(workload, scenario->workloads)
        if (workload->measures.count)
            return true;
    return false;
}

/* A load generator, which has measures, may well run for a fixed time. */
bool scenario_has_slowdown(const struct scenario *scenario)
{
    bool is_job = scenario->duration_ns == DURATION_ONCE && !scenario_has_measures(scenario);
    return is_job || scenario_counts_progress(scenario);
}

static bool has_any_pass(const struct scenario *scenario)
{
    return memchr(scenario->passes, true, sizeof scenario->passes);
}

static bool settle_passes(struct scenario *scenario, struct error *err)
{
    bool *passes = scenario->passes;
    bool has_scored = !scenario->workloads.count;
    EACH(workload, scenario->workloads)
        has_scored = has_scored || !workload->is_background;

    if (!has_any_pass(scenario)) {
        passes[PASS_WORK] = passes[PASS_COST] = passes[PASS_ACCURACY] = true;
        passes[PASS_SLOWDOWN] = passes[PASS_MEASURES] = true;
    }

    bool wants_pace = passes[PASS_SLOWDOWN] || passes[PASS_MEASURES];
    passes[PASS_SLOWDOWN] = passes[PASS_SLOWDOWN] && scenario_has_slowdown(scenario);
    passes[PASS_MEASURES] = wants_pace && scenario_has_measures(scenario);
    scenario->lacks_pace = wants_pace && !passes[PASS_SLOWDOWN] && !passes[PASS_MEASURES];
    if (!has_any_pass(scenario))
        return REJECT(err, "a slowdown takes " SLOWDOWN_NEEDS);
    if (passes[PASS_ACCURACY] && !has_scored)
        return REJECT(err, "every workload has \"scored: false\", so the accuracy pass has nothing "
                           "to score; score one, or give other --passes");
    for (int observer = 0; observer < OBSERVER_COUNT; observer++)
        if (scenario->observers[observer] && !passes[PASS_ACCURACY])
            return REJECT(err, "the %s observer joins the accuracy pass, which is switched off",
                          observer_names[observer]);
    return true;
}

bool scenario_has_agents(const struct scenario *scenario)
{
    EACH(spec, scenario->variants)
        if (spec->agent)
            return true;
    return false;
}

size_t scenario_turns(const struct scenario *scenario)
{
    size_t scored = 0;
    EACH(spec, scenario->variants)
        scored += spec->totals != TOTALS_NONE;
    return scenario->company == COMPANY_ALONE ? MAX(scored, 1) : 1;
}

uint64_t scenario_turns_ns(const struct scenario *scenario)
{
    uint64_t settling_ns = 0;
    if (scenario->duration_ns == DURATION_ONCE)
        return 0;
    EACH(spec, scenario->variants) {
        uint64_t own_ns = 2 * spec_settle_ns(spec);
        settling_ns =
            scenario->company == COMPANY_ALONE ? settling_ns + own_ns : MAX(settling_ns, own_ns);
    }
    return scenario_turns(scenario) * scenario->duration_ns + settling_ns;
}

bool scenario_agents_clash(const struct scenario *scenario)
{
    EACH(spec, scenario->variants)
        for (const struct variant_spec *other = scenario->variants.items; other < spec; other++)
            if (spec_is_started_agent(spec) && spec_is_started_agent(other) &&
                text_equal(spec->agent->metrics.address.url, other->agent->metrics.address.url) &&
                !strstr(spec->agent->metrics.address.url, PORT_PLACEHOLDER))
                return true;
    return false;
}

/* The work pass and the histogram need programs that the harness loads itself. */
static bool drop_passes_for_agents(struct scenario *scenario, struct error *err)
{
    bool *passes = scenario->passes;
    EACH(spec, scenario->variants)
        if (!spec->agent && !spec_is(spec, "empty"))
            return true;
    if (!scenario_has_agents(scenario))
        return true;
    passes[PASS_WORK] = passes[PASS_HISTOGRAM] = false;
    return has_any_pass(scenario) ||
           REJECT(err, "an agent loads its own programs, so it has no work pass and no histogram");
}

/* A deployed agent is never absent, so nothing can be measured without it. */
static bool drop_passes_for_deployed(struct scenario *scenario, struct error *err)
{
    EACH(spec, scenario->variants)
        if (!spec->agent || spec_is_started_agent(spec))
            return true;

    scenario->passes[PASS_SLOWDOWN] = scenario->passes[PASS_MEASURES] = false;
    return has_any_pass(scenario) || REJECT(err, "a deployed agent has no slowdown; give it "
                                                 "\"run\", so that it can be started and stopped");
}

/* What comes before a service runs while that starts up, which is not measured. */
static bool check_order(const struct scenario *scenario, struct error *err)
{
    size_t first_to_end = 0;
    EACH(workload, scenario->workloads) {
        size_t number = (size_t)(workload - scenario->workloads.items) + 1;
        if (workload->ready.count && first_to_end)
            return REJECT(err,
                          "workload %zu runs to its end, so it must come after workload %zu, which "
                          "is a service",
                          first_to_end, number);
        if (!first_to_end && !workload->ready.count &&
            (workload->measures.count || scenario->duration_ns == DURATION_ONCE))
            first_to_end = number;
    }
    return true;
}

/* Counting a system call sends them all down the traced path, with the variant and without it. */
static bool check_progress_events(const struct scenario *scenario, struct error *err)
{
    const char *event = NULL;
    EACH(workload, scenario->workloads)
        if (workload->progress.kind == PROGRESS_EVENT &&
            strstr(workload->progress.event.name, "syscalls:"))
            event = workload->progress.event.name;
    if (!event || !scenario->passes[PASS_SLOWDOWN])
        return true;

    EACH(spec, scenario->variants)
        EACH(program, spec->programs)
            if (roles_attaches(program) && hook_is_syscall(program->hook))
                return REJECT(err,
                              "counting %s would hide what %s costs, since that hooks system calls "
                              "too; take progress from a file",
                              event, spec->name);
    return true;
}

bool scenario_fill_defaults(struct pool *pool, struct scenario *scenario, struct error *err)
{
    if (!scenario->workloads.count && scenario->duration_ns == DURATION_ONCE)
        return REJECT(err, "work that switchmark did not start has no end: give --duration");
    if (!settle_passes(scenario, err) ||
        (!scenario->variants.count && !add_default_variants(pool, scenario, err)))
        return false;
    uint64_t default_blocks =
        scenario_has_agents(scenario) ? DEFAULT_BLOCKS_WITH_AGENTS : DEFAULT_BLOCKS;
    if (scenario->company == COMPANY_UNSET || scenario_agents_clash(scenario))
        scenario->company = COMPANY_ALONE;
    if (!scenario->blocks)
        scenario->blocks = default_blocks;
    if (!scenario->rounds)
        scenario->rounds = DEFAULT_ROUNDS;
    if (!check_order(scenario, err) || !check_progress_events(scenario, err))
        return false;
    return drop_passes_for_deployed(scenario, err) && drop_passes_for_agents(scenario, err);
}

bool scenario_settle(struct pool *pool, struct scenario *scenario, struct error *err)
{
    /* Only counting shows whether an object's cost is that of its main path. */
    EACH(spec, scenario->variants)
        scenario->passes[PASS_WORK] =
            scenario->passes[PASS_WORK] || (scenario->passes[PASS_COST] && spec->path);
    return scenario_fill_defaults(pool, scenario, err) &&
           object_maps_check_names(&scenario->setup, scenario->variants, err) &&
           (!(scenario->passes[PASS_COST] || scenario->passes[PASS_HISTOGRAM]) ||
            add_empty(pool, scenario, err));
}

const struct variant_spec *scenario_baseline(const struct scenario *scenario,
                                             const struct variant_spec *spec)
{
    const struct variant_spec *probe = NULL;
    EACH(other, scenario->variants) {
        if (!spec->builtin && other->rate == 0 && spec_same(spec, other, spec_rate_variable(spec)))
            return other;
        if (!probe && spec_is(other, "probe"))
            probe = other;
    }
    return probe;
}
