#include "cli/plan.h"

#include "base/parse.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "scenario/load.h"
#include "scenario/rates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_RATES "0,10,100,1000"

const struct option variant_options[] = {
    {"variant", "SPEC",
     "[NAME=] and BUILTIN[:N], PATH.o[:VAR=VALUE,...] or agent:AGENT; repeatable"},
    {"rates", "LIST", "such as 0,10,100 or 1..1000[:COUNT]: probe for 0, else sampled:N"},
    {"object", "PATH.o", "--rates sweeps this object's sample rate instead; repeatable"},
    {"layout", "FILE", "take the objects' layout and maps from this scenario file"},
    {0},
};

const struct option live_options[] = {
    {"agents", "FILE", "measure the agents of this file; --rates fills their {rate}"},
    {"cgroup", "PATH", "score the work in this cgroup, for --duration"},
    {"system", NULL, "score all the work on this host, for --duration"},
    {"keep-arguments", NULL, KEEP_ARGUMENTS_HELP},
    {0},
};

bool plan_names_variants(const struct arguments *arguments)
{
    return argument(arguments, "variant") || argument(arguments, "rates") ||
           argument(arguments, "object");
}

bool plan_is_by_replay(const struct arguments *arguments)
{
    const char *by = argument(arguments, "by");
    return by ? strcasecmp(by, BY_REPLAY) == 0 : argument(arguments, "timeline") != NULL;
}

const char *plan_environment_rates(const struct arguments *arguments)
{
    const char *rate = getenv(KEPLER_RATE_SETTING);
    if (!rate || !*rate || argument(arguments, "variant") || argument(arguments, "rates") ||
        argument(arguments, "base") || argument(arguments, "base-cmd"))
        return NULL;
    return pool_printf(arguments->pool, "0,%s", rate);
}

static bool add_rates(struct pool *pool, const char *rates, const struct variant_spec *object,
                      struct scenario *scenario, struct error *err)
{
    rate_list list = {0};
    if (!rates_parse(pool, rates, &list, err))
        return false;
    EACH(each, list) {
        uint64_t rate = *each;
        struct variant_spec spec;
        const char *builtin = rate ? pool_printf(pool, "sampled:%" PRIu64, rate) : "probe";
        if (!(object ? spec_at_rate(pool, object, rate, &spec, err)
                     : spec_parse(pool, builtin, NULL, NULL, &spec, err)) ||
            !scenario_add_variant(pool, scenario, spec, err))
            return false;
    }
    return true;
}

static bool takes_rate(const struct variant_spec *spec)
{
    return spec->agent && spec_has_open_rate(spec);
}

static bool names_agent(const struct given *given)
{
    const char *after_name = given->value + strcspn(given->value, "=:/");
    return text_equal(given->name, "variant") &&
           text_starts(*after_name == '=' ? after_name + 1 : given->value, AGENT_PREFIX);
}

static bool add_swept_object(struct pool *pool, const char *path, const struct scenario *scenario,
                             spec_list *swept, struct error *err)
{
    struct variant_spec *spec = ADD(pool, *swept);
    if (!spec_parse(pool, path, NULL, &scenario->setup, spec, err))
        return CONTEXT(err, "--object");
    return spec->path || REJECT(err, "--object: %s is a %s, not a file", path,
                                spec->agent ? "whole agent" : "built-in variant");
}

/* What --rates sweeps: the objects; else the agents that --variant names, or failing that all. */
static bool find_swept(const struct arguments *arguments, const struct scenario *scenario,
                       spec_list *swept, struct error *err)
{
    struct pool *pool = arguments->pool;
    struct variant_spec spec;
    struct error ignored;
    EACH(given, arguments->options)
        if (text_equal(given->name, "object") &&
            !add_swept_object(pool, given->value, scenario, swept, err))
            return false;
    if (swept->count)
        return true;

    EACH(given, arguments->options)
        if (names_agent(given) &&
            spec_parse(pool, given->value, NULL, &scenario->setup, &spec, &ignored) &&
            takes_rate(&spec))
            PUSH(pool, *swept, spec);
    if (swept->count)
        return true;
    EACH(agent, scenario->setup.agents)
        if (agent_has_placeholder(*agent, RATE_PLACEHOLDER))
            PUSH(pool, *swept, spec_of_agent(pool, *agent, NULL));
    return true;
}

/* With nothing to sweep, the rates are the models'. */
static bool sweep(struct pool *pool, const char *rates, spec_list swept, struct scenario *scenario,
                  struct error *err)
{
    EACH(spec, swept)
        if (!add_rates(pool, rates, spec, scenario, err))
            return false;
    return swept.count || add_rates(pool, rates, NULL, scenario, err);
}

static bool add_named_variants(const struct arguments *arguments, spec_list swept,
                               struct scenario *scenario, struct error *err)
{
    struct pool *pool = arguments->pool;
    bool sweeps_agents = argument(arguments, "rates") && !argument(arguments, "object");
    EACH(given, arguments->options) {
        struct variant_spec spec;
        if (text_equal(given->name, "variant") &&
            (!spec_parse(pool, given->value, NULL, &scenario->setup, &spec, err) ||
             (!(sweeps_agents && takes_rate(&spec)) &&
              !scenario_add_variant(pool, scenario, spec, err))))
            return false;
        if (text_equal(given->name, "rates") && !sweep(pool, given->value, swept, scenario, err))
            return CONTEXT(err, "--rates");
    }
    return true;
}

/* Unless --variant chooses among the agents, --agents and --rates leave none of them out. */
static bool add_other_agents(const struct arguments *arguments, struct scenario *scenario,
                             struct error *err)
{
    if (argument(arguments, "variant") && !argument(arguments, "agents"))
        return true;
    EACH(given, arguments->options)
        if (names_agent(given))
            return true;
    EACH(agent, scenario->setup.agents) {
        bool listed = false;
        EACH(spec, scenario->variants)
            listed = listed || spec->agent == *agent;
        if (!listed && !scenario_add_variant(arguments->pool, scenario,
                                             spec_of_agent(arguments->pool, *agent, NULL), err))
            return false;
    }
    return true;
}

static bool apply_variants(const struct arguments *arguments, struct scenario *scenario,
                           struct error *err)
{
    struct pool *pool = arguments->pool;
    const char *from_environment = plan_environment_rates(arguments);
    spec_list swept = {0};
    if (!plan_names_variants(arguments) && !from_environment && !argument(arguments, "agents"))
        return true;
    if (!find_swept(arguments, scenario, &swept, err))
        return false;
    scenario->variants = (spec_list){0};
    scenario->rates_from = from_environment ? KEPLER_RATE_SETTING : "the command line";
    if (!add_named_variants(arguments, swept, scenario, err))
        return false;
    uint64_t one_rate = 0;
    if (from_environment &&
        !parse_count(getenv(KEPLER_RATE_SETTING), 0, RATE_LIMIT, &one_rate, err))
        return CONTEXT(err, KEPLER_RATE_SETTING);
    if (from_environment && !sweep(pool, from_environment, swept, scenario, err))
        return CONTEXT(err, KEPLER_RATE_SETTING);
    if (!from_environment && argument(arguments, "object") && !argument(arguments, "rates") &&
        !sweep(pool, DEFAULT_RATES, swept, scenario, err))
        return false;
    return add_other_agents(arguments, scenario, err);
}

static bool load_agents(const struct arguments *arguments, uint64_t seed, struct scenario *scenario,
                        struct error *err)
{
    struct surroundings surroundings = {cpus_allowed(arguments->pool), seed, true};
    EACH(given, arguments->options)
        if (text_equal(given->name, "agents") &&
            !scenario_load_agents(arguments->pool, given->value, &surroundings, scenario, err))
            return CONTEXT(err, "--agents");
    return true;
}

void plan_keep_arguments(const struct arguments *arguments, struct scenario *scenario)
{
    if (argument(arguments, "keep-arguments"))
        scenario_keep_arguments(scenario);
}

bool plan_apply_settings(const struct arguments *arguments, struct scenario *scenario,
                         struct error *err)
{
    if (argument(arguments, "counters") && argument(arguments, "events"))
        return REJECT(err, "--counters and --events both choose the counters; give one");
    if (argument(arguments, "isolate") && argument(arguments, "side-by-side"))
        return REJECT(err, "--isolate and --side-by-side are opposites; give one");

    plan_keep_arguments(arguments, scenario);
    EACH(given, arguments->options)
        for (const struct setting *setting = settings; setting < settings + setting_count;
             setting++)
            if (text_equal(given->name, option_for_key(arguments->pool, setting->key)) &&
                !setting->apply(arguments->pool, scenario, given->value, err))
                return CONTEXT(err, "--%s", given->name);
    return true;
}

bool plan_apply_options(const struct arguments *arguments, struct scenario *scenario,
                        struct error *err)
{
    const char *layout = argument(arguments, "layout");
    if (layout && !argument(arguments, "variant") && !argument(arguments, "object") &&
        !argument(arguments, "base"))
        return REJECT(err, "--layout is for objects on the command line, and none is given");
    if (layout && !scenario_load_layout(arguments->pool, layout, scenario, err))
        return CONTEXT(err, "--layout");
    return plan_apply_settings(arguments, scenario, err) &&
           apply_variants(arguments, scenario, err);
}

static bool plan_watching(const struct arguments *arguments, struct scenario *scenario,
                          struct error *err)
{
    const char *cgroup = argument(arguments, "cgroup");
    bool whole_system = argument(arguments, "system") || argument(arguments, "all");
    if (arguments->operands.count || arguments->command.count || (cgroup && whole_system))
        return REJECT(err, "give one of a scenario, a command, a cgroup or the whole system");
    *scenario = scenario_defaults(cgroup ? "cgroup" : "system");
    scenario->description = cgroup ? pool_printf(arguments->pool, "The work in %s", cgroup)
                                   : "All the work on the host";
    scenario->duration_ns = DURATION_ONCE;
    scenario->whole_system = whole_system;
    return !cgroup ||
           cgroup_find(arguments->pool, cgroup, &scenario->cgroup, &scenario->cgroup_id, err);
}

static bool gather(const struct arguments *arguments, const char *default_name, uint64_t seed,
                   scenario_list *scenarios, struct error *err)
{
    struct pool *pool = arguments->pool;
    struct surroundings surroundings = {cpus_allowed(pool), seed, !plan_is_by_replay(arguments)};
    if (argument(arguments, "cgroup") || argument(arguments, "system") ||
        argument(arguments, "all"))
        return plan_watching(arguments, ADD(pool, *scenarios), err);
    EACH(name, arguments->operands)
        if (!scenario_load(pool, *name, &surroundings, ADD(pool, *scenarios), err))
            return false;
    if (arguments->command.count)
        return scenario_from_command(pool, arguments->command,
                                     argument(arguments, "keep-arguments"), ADD(pool, *scenarios),
                                     err);
    return scenarios->count ||
           scenario_load(pool, default_name, &surroundings, ADD(pool, *scenarios), err);
}

bool plan_scenarios(const struct arguments *arguments, const char *default_name, uint64_t seed,
                    scenario_list *scenarios, struct error *err)
{
    text_list names = {0};
    if (!gather(arguments, default_name, seed, scenarios, err))
        return false;
    EACH(scenario, *scenarios) {
        size_t position = (size_t)(scenario - scenarios->items);
        /* Reports tell scenarios apart by name. */
        while (text_list_add_new(arguments->pool, &names, scenario->name) != position)
            scenario->name = pool_printf(arguments->pool, "%s (%zu)", scenario->name, position + 1);
        if (!load_agents(arguments, seed, scenario, err) ||
            !plan_apply_options(arguments, scenario, err))
            return false;
    }
    return true;
}
