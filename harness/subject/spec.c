#include "subject/spec.h"

#include "base/parse.h"
#include "base/text.h"
#include "result/result.h"
#include "subject/object/layout.h"
#include "subject/object/object.h"
#include "subject/object/object_file.h"
#include "subject/object/roles.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static bool parse_window(struct pool *pool, const char *text, struct variant_spec *spec,
                         struct error *err)
{
    text_list parts = parse_split(pool, text, '/');
    if (parts.count != 2)
        return REJECT(err, "\"%s\" is not ON/OFF in milliseconds, such as 20/80", text);
    if (!parse_count(parts.items[0], 1, spec->builtin->most, &spec->value, err) ||
        !parse_count(parts.items[1], 1, spec->builtin->most, &spec->off_ms, err))
        return false;
    spec->scale = (double)(spec->value + spec->off_ms) / (double)spec->value;
    return true;
}

static bool parse_value(struct pool *pool, const char *text, struct variant_spec *spec,
                        struct error *err)
{
    enum value_kind kind = spec->builtin->value_kind;
    if (kind == VALUE_WINDOW)
        return parse_window(pool, text, spec, err);
    if (!parse_count(text, kind == VALUE_SKIPPED ? 0 : 1, spec->builtin->most, &spec->value, err))
        return false;
    if (kind == VALUE_SKIPPED || kind == VALUE_ONE_IN)
        spec->scale = (double)spec->value + (kind == VALUE_SKIPPED);
    return true;
}

static bool parse_builtin(struct pool *pool, const char *text, struct variant_spec *spec,
                          struct error *err)
{
    text_list parts = parse_split(pool, text, ':');
    size_t row = 0;
    if (!parse_name(parts.items[0], "variant", builtins, builtin_count, sizeof *builtins, &row,
                    err))
        return false;
    const struct builtin *builtin = spec->builtin = &builtins[row];
    const char *value = parts.count > 1 ? parts.items[1] : builtin->default_value;
    if (parts.count > 2 || (builtin->value_kind == VALUE_NONE) != !value)
        return REJECT(err, "variant \"%s\": write it as %s", text, builtin->usage);
    if (value && !parse_value(pool, value, spec, err))
        return CONTEXT(err, "variant \"%s\"", text);

    spec->name = parts.count > 1 ? pool_printf(pool, "%s:%s", builtin->name, value) : builtin->name;
    spec->counter_scale = builtin->counters_unscaled ? 1 : spec->scale;
    spec->totals = builtin->totals;
    spec->is_kepler = builtin->is_kepler_rate;
    if (builtin->is_kepler_rate || builtin->value_kind == VALUE_SKIPPED)
        spec->rate = (double)spec->value;
    return true;
}

static bool parse_settings(struct pool *pool, const char *text, struct variant_spec *spec,
                           struct error *err)
{
    text_list settings = parse_split(pool, text, ',');
    EACH(setting, settings) {
        text_list sides = parse_split(pool, *setting, '=');
        if (sides.count != 2 || !*sides.items[0] || !*sides.items[1])
            return REJECT(err, "\"%s\" is not VAR=VALUE", *setting);
        EACH(earlier, spec->constants)
            if (text_equal(earlier->variable, sides.items[0]))
                return REJECT(err, "%s is set twice", earlier->variable);
        if (text_equal(sides.items[0], "program"))
            spec->program = sides.items[1];
        else
            PUSH(pool, spec->constants, (struct constant){sides.items[0], sides.items[1]});
    }
    return true;
}

struct variant_spec spec_of_agent(struct pool *pool, const struct agent_spec *agent,
                                  const uint64_t *rate)
{
    uint64_t value = rate ? *rate : 0;
    return (struct variant_spec){
        .name = pool_printf(pool, AGENT_PREFIX "%s%s", agent->name,
                            rate ? pool_printf(pool, ":%" PRIu64, value) : ""),
        .agent = agent,
        .habits = NEW(pool, struct agent_habits),
        .value = value,
        .scale = 1,
        .counter_scale = 1,
        .rate = agent_has_placeholder(agent, RATE_PLACEHOLDER) ? (double)value : NAN,
        .totals = agent->metrics.address.url ? TOTALS_SCRAPED : TOTALS_NONE};
}

static bool parse_agent(struct pool *pool, const char *text, const struct variant_setup *setup,
                        struct variant_spec *spec, struct error *err)
{
    text_list parts = parse_split(pool, text, ':');
    text_list names = {0};
    size_t row = 0;
    uint64_t rate = 0;
    if (!setup || !setup->agents.count)
        return REJECT(err,
                      "%s: no agent is described; do so under \"agents\" in the scenario, or give "
                      "--agents FILE",
                      text);
    if (parts.count > 3)
        return REJECT(err, "variant \"%s\": write it as agent:NAME or agent:NAME:RATE", text);
    EACH(agent, setup->agents)
        PUSH(pool, names, (*agent)->name);
    if (!parse_name(parts.items[1], "agent", names.items, names.count, sizeof *names.items, &row,
                    err))
        return false;
    const struct agent_spec *agent = setup->agents.items[row];
    if (parts.count == 3 && !agent_has_placeholder(agent, RATE_PLACEHOLDER))
        return REJECT(err, "%s: that agent has no " RATE_PLACEHOLDER " to fill in", text);
    if (parts.count == 3 && !parse_count(parts.items[2], 0, RATE_LIMIT, &rate, err))
        return CONTEXT(err, "variant \"%s\"", text);
    *spec = spec_of_agent(pool, agent, parts.count == 3 ? &rate : NULL);
    return true;
}

/* Where the path ends in an object's spec, or NULL for a built-in's. */
static const char *path_end(const char *text)
{
    const char *settings = strrchr(text, ':');
    const char *end = settings && strchr(settings, '=') ? settings : text + strlen(text);
    size_t first_word = strcspn(text, ":");
    return strcspn(text, "./") < first_word || strstr(text, ".o") ? end : NULL;
}

static const char *resolve(struct pool *pool, const char *text, const char *directory)
{
    bool relative = directory && *text != '/';
    return pool_printf(pool, "%s%s%.*s", relative ? directory : "", relative ? "/" : "",
                       (int)(path_end(text) - text), text);
}

static bool parse_unnamed(struct pool *pool, const char *text, const char *directory,
                          const struct variant_setup *setup, struct variant_spec *spec,
                          struct error *err)
{
    *spec = (struct variant_spec){.name = text, .scale = 1, .counter_scale = 1, .rate = NAN};
    if (strncasecmp(text, AGENT_PREFIX, strlen(AGENT_PREFIX)) == 0)
        return parse_agent(pool, text, setup, spec, err);
    const char *end = path_end(text);
    if (!end)
        return parse_builtin(pool, text, spec, err);
    spec->path = resolve(pool, text, directory);
    if (*end && !parse_settings(pool, end + 1, spec, err))
        return CONTEXT(err, "%s", text);
    if (setup)
        spec->setup = *setup;
    return object_file_read(pool, spec, err) && object_inspect(pool, spec, err);
}

/* Reports take a built-in's name to mean that built-in. */
static bool check_name(const char *name, const struct variant_spec *spec, struct error *err)
{
    if (!*name)
        return REJECT(err, "the name before \"=\" is empty");
    if (text_equal(name, "kernel"))
        return REJECT(err, "\"kernel\" names truth; choose another");
    if (spec_is(spec, "empty"))
        return REJECT(err, "empty cannot be given another name");
    for (size_t row = 0; row < builtin_count; row++)
        if (text_equal(name, builtins[row].name) && spec->builtin != &builtins[row])
            return REJECT(err, "\"%s\" is the name of a built-in variant; choose another", name);
    return true;
}

bool spec_parse(struct pool *pool, const char *text, const char *directory,
                const struct variant_setup *setup, struct variant_spec *spec, struct error *err)
{
    size_t length = strcspn(text, "=:/");
    /* A file's own name may hold an equals sign. */
    if (text[length] != '=' ||
        (path_end(text) && access(resolve(pool, text, directory), F_OK) == 0))
        return parse_unnamed(pool, text, directory, setup, spec, err);
    const char *name = pool_printf(pool, "%.*s", (int)length, text);
    if (!parse_unnamed(pool, text + length + 1, directory, setup, spec, err) ||
        !check_name(name, spec, err))
        return CONTEXT(err, "%s", text);
    spec->stands_for = spec->name;
    spec->name = name;
    return true;
}

const char *spec_text(const struct variant_spec *spec)
{
    return spec->stands_for ? spec->stands_for : spec->name;
}

static bool unnamed_at_rate(struct pool *pool, const struct variant_spec *object, uint64_t rate,
                            struct variant_spec *spec, struct error *err)
{
    if (object->agent) {
        *spec = spec_of_agent(pool, object->agent, &rate);
        return true;
    }
    const char *variable = spec_rate_variable(object);
    const char *text = spec_text(object);
    const char *end = path_end(text);
    text_list given = *end ? parse_split(pool, end + 1, ',') : (text_list){0};
    text_list settings = {0};
    EACH(setting, given)
        if (!text_equal(parse_split(pool, *setting, '=').items[0], variable))
            PUSH(pool, settings, *setting);
    PUSH(pool, settings, pool_printf(pool, "%s=%" PRIu64, variable, rate));

    const char *joined = text_join(pool, settings, ",");
    *spec = *object;
    memset(&spec->constants, 0, sizeof spec->constants);
    spec->name = pool_printf(pool, "%.*s:%s", (int)(end - text), text, joined);
    return parse_settings(pool, joined, spec, err) && object_inspect(pool, spec, err);
}

bool spec_at_rate(struct pool *pool, const struct variant_spec *object, uint64_t rate,
                  struct variant_spec *spec, struct error *err)
{
    if (!unnamed_at_rate(pool, object, rate, spec, err))
        return false;
    if (object->stands_for) {
        spec->stands_for = spec->name;
        spec->name = pool_printf(pool, "%s:%" PRIu64, object->name, rate);
    }
    return true;
}

bool spec_has_open_rate(const struct variant_spec *spec)
{
    if (spec->builtin || isnan(spec->rate))
        return false;
    if (spec->agent)
        return !strchr(spec_text(spec) + strlen(AGENT_PREFIX), ':');
    EACH(constant, spec->constants)
        if (text_equal(constant->variable, spec_rate_variable(spec)))
            return false;
    return true;
}

bool spec_same(const struct variant_spec *left, const struct variant_spec *right,
               const char *ignored)
{
    if (left->agent || right->agent)
        return left->agent && right->agent && agent_same(left->agent, right->agent) &&
               (ignored || left->value == right->value);
    if (left->builtin || right->builtin)
        return left->builtin == right->builtin && left->value == right->value &&
               left->off_ms == right->off_ms;
    return text_equal(left->sha256, right->sha256) && text_same(left->program, right->program) &&
           object_same_constants(left, right, ignored);
}

bool spec_is(const struct variant_spec *spec, const char *builtin_name)
{
    return spec->builtin && text_equal(spec->builtin->name, builtin_name);
}

const char *spec_rate_variable(const struct variant_spec *spec)
{
    return spec->layout.rate_variable ? spec->layout.rate_variable : kepler_layout.rate_variable;
}

bool spec_is_started_agent(const struct variant_spec *spec)
{
    return spec->agent && !agent_is_deployed(spec->agent);
}

uint64_t spec_settle_ns(const struct variant_spec *spec)
{
    return spec->agent ? spec->agent->settle_ns : 0;
}

struct program_spec *spec_program(const struct variant_spec *spec, const char *name)
{
    EACH(program, spec->programs)
        if (text_equal(program->name, name))
            return program;
    return NULL;
}

bool spec_stands_for_kepler(const struct variant_spec *spec)
{
    return spec->builtin ? spec->totals == TOTALS_HASH : spec->is_kepler;
}

bool spec_bills_cgroups(const struct variant_spec *spec)
{
    if (spec->agent)
        return spec->agent->metrics.key == KEY_CGROUP;
    return spec->builtin ? spec->totals == TOTALS_HASH : spec->layout.cgroup_field != NULL;
}

bool spec_has_switch_program(const struct variant_spec *spec)
{
    EACH(program, spec->programs)
        if (hook_is_switch(program->hook) && text_equal(program->role, ROLE_ATTACHED))
            return true;
    return spec->builtin && spec->builtin->on_switch;
}

bool spec_defers_work(const struct variant_spec *spec)
{
    EACH(program, spec->programs)
        if (program->defers_work && roles_loads(program))
            return true;
    return false;
}

enum map_use spec_map_use(const struct variant_spec *spec, const char *map)
{
    const struct layout *layout = spec->builtin ? &model_layout : &spec->layout;
    if (text_equal(map, layout->map))
        return MAP_TOTALS;
    for (size_t i = 0; i < COUNTER_MAX; i++)
        if (text_equal(map, layout->cpu_arrays[i]))
            return MAP_PRIVATE;
    return spec->builtin || text_equal(map, layout->starts_map) ? MAP_PRIVATE : MAP_UNKNOWN;
}

bool spec_attributes(const struct variant_spec *spec, size_t metric)
{
    if (spec->totals == TOTALS_NONE)
        return false;
    if (metric == 0)
        return true;
    if (spec->skips_counters)
        return false;
    return spec->builtin ? !spec->builtin->time_only
                         : spec->layout.counter_fields[metric - 1] != NULL;
}

bool spec_check_countable(const struct variant_spec *spec, struct error *err)
{
    if (spec->agent)
        return REJECT(
            err,
            "%s loads its own programs, so their work cannot be counted; give its object instead",
            spec->name);
    return !spec->builtin || spec->builtin->embedded ||
           REJECT(err, "%s has no BPF program, so there is nothing to count", spec->name);
}
