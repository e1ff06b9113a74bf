#include "cli/plan.h"

#include "base/parse.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "scenario/load.h"

#include <inttypes.h>
#include <stdlib.h>

#define DEFAULT_RATES "0,10,100,1000"
#define RATE_LIMIT 1000000000

const struct option variant_options[] = {
    {"variant", "SPEC", "NAME[:N] or PATH.o[:VAR=VALUE,...]; repeatable; replaces the list"},
    {"rates", "LIST", "such as 0,10,100: probe for 0, sampled:N for the others"},
    {0},
};

const struct option live_options[] = {
    {"object", "PATH.o", "--rates sweeps this object's SAMPLE_RATE instead"},
    {"cgroup", "PATH", "score the work in this cgroup, for --duration"},
    {"system", NULL, "score all the work on this host, for --duration"},
    {0},
};

bool plan_names_variants(const struct arguments *arguments)
{
    return argument(arguments, "variant") || argument(arguments, "rates") ||
           argument(arguments, "object");
}

const char *plan_environment_rates(const struct arguments *arguments)
{
    const char *rate = getenv(KEPLER_RATE_SETTING);
    if (!rate || !*rate || argument(arguments, "variant") || argument(arguments, "rates") ||
        argument(arguments, "base"))
        return NULL;
    return pool_printf(arguments->pool, "0,%s", rate);
}

static bool add_rates(struct pool *pool, const char *rates, const struct variant_spec *object,
                      struct scenario *scenario, struct error *err)
{
    text_list words = parse_split(pool, rates, ',');
    EACH(word, words) {
        uint64_t rate = 0;
        struct variant_spec spec;
        if (**word == '-')
            return REJECT(err, "rate %s is negative; a rate is the number of switches to skip",
                          *word);
        if (!parse_count(*word, 0, RATE_LIMIT, &rate, err))
            return false;
        const char *builtin = rate ? pool_printf(pool, "sampled:%" PRIu64, rate) : "probe";
        if (!(object ? spec_at_rate(pool, object, rate, &spec, err)
                     : spec_parse(pool, builtin, NULL, NULL, &spec, err)) ||
            !scenario_add_variant(pool, scenario, spec, err))
            return false;
    }
    return true;
}

static bool apply_variants(const struct arguments *arguments, struct scenario *scenario,
                           struct error *err)
{
    struct pool *pool = arguments->pool;
    const char *from_environment = plan_environment_rates(arguments);
    const char *path = argument(arguments, "object");
    struct variant_spec object;
    if (!plan_names_variants(arguments) && !from_environment)
        return true;
    if (path && !spec_parse(pool, path, NULL, &scenario->setup, &object, err))
        return CONTEXT(err, "--object");
    if (path && object.builtin)
        return REJECT(err, "--object: %s is a built-in variant, not a file", path);
    scenario->variants = (spec_list){0};
    scenario->rates_from = from_environment ? KEPLER_RATE_SETTING : "the command line";
    EACH(given, arguments->options) {
        struct variant_spec spec;
        if (text_equal(given->name, "variant") &&
            (!spec_parse(pool, given->value, NULL, &scenario->setup, &spec, err) ||
             !scenario_add_variant(pool, scenario, spec, err)))
            return false;
        if (text_equal(given->name, "rates") &&
            !add_rates(pool, given->value, path ? &object : NULL, scenario, err))
            return CONTEXT(err, "--rates");
    }
    if (from_environment)
        return add_rates(pool, from_environment, path ? &object : NULL, scenario, err) ||
               CONTEXT(err, KEPLER_RATE_SETTING);
    return !path || argument(arguments, "rates") ||
           add_rates(pool, DEFAULT_RATES, &object, scenario, err);
}

bool plan_apply_settings(const struct arguments *arguments, struct scenario *scenario,
                         struct error *err)
{
    if (argument(arguments, "counters") && argument(arguments, "events"))
        return REJECT(err, "--counters and --events both choose the counters; give one");
    if (argument(arguments, "rounds"))
        scenario->blocks = 0;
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
    struct surroundings surroundings = {cpus_allowed(pool), seed, true};
    if (argument(arguments, "cgroup") || argument(arguments, "system") ||
        argument(arguments, "all"))
        return plan_watching(arguments, ADD(pool, *scenarios), err);
    EACH(name, arguments->operands)
        if (!scenario_load(pool, *name, &surroundings, ADD(pool, *scenarios), err))
            return false;
    if (arguments->command.count)
        return scenario_from_command(pool, arguments->command, ADD(pool, *scenarios), err);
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
        if (!plan_apply_options(arguments, scenario, err))
            return false;
    }
    return true;
}
