#include "scenario/scenario.h"

#include "base/clock.h"
#include "base/text.h"
#include "subject/object_maps.h"

#include <string.h>
#include <sys/param.h>

#define DEFAULT_ROUNDS 3
#define DEFAULT_BLOCKS 12
/* An agent's slot takes seconds. */
#define DEFAULT_BLOCKS_WITH_AGENTS 6

struct scenario scenario_defaults(const char *name)
{
    return (struct scenario){
        .name = name,
        .duration_ns = 3 * SECOND_NS,
        .timeout_ns = 3600 * SECOND_NS,
        .interval_ns = 3 * SECOND_NS,
        .slot_ns = 100 * MILLISECOND_NS,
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

static bool settle_passes(struct scenario *scenario, struct error *err)
{
    bool *passes = scenario->passes;
    bool counts_progress = false;
    EACH(workload, scenario->workloads)
        counts_progress = counts_progress || workload->counts_progress;
    if (!passes[PASS_COST] && !passes[PASS_ACCURACY] && !passes[PASS_SLOWDOWN] &&
        !passes[PASS_HISTOGRAM] && !passes[PASS_WORK]) {
        passes[PASS_WORK] = passes[PASS_COST] = passes[PASS_ACCURACY] = true;
        passes[PASS_SLOWDOWN] = counts_progress;
    }
    if (passes[PASS_SLOWDOWN] && !counts_progress && !passes[PASS_COST] && !passes[PASS_ACCURACY])
        return REJECT(err, "the slowdown pass needs a workload with \"progress: true\"");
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
                text_equal(spec->agent->metrics.url, other->agent->metrics.url) &&
                !strstr(spec->agent->metrics.url, PORT_PLACEHOLDER))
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
    return passes[PASS_COST] || passes[PASS_ACCURACY] || passes[PASS_SLOWDOWN] ||
           REJECT(err, "an agent loads its own programs, so it has no work pass and no histogram");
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
    return drop_passes_for_agents(scenario, err);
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
