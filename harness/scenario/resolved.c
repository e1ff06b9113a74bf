/* A scenario as it was run, after defaults, options and placeholders. */
#include "scenario/scenario.h"

#include "base/text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static json_t *text_json(struct pool *pool, const char *text)
{
    return text ? json_string(text_valid(pool, text)) : json_null();
}

/* Each is NULL, which leaves its key out, for what was not given. */
static json_t *optional_text(struct pool *pool, const char *text)
{
    return text ? text_json(pool, text) : NULL;
}

static json_t *optional_size(uint64_t size)
{
    return size ? json_integer((json_int_t)size) : NULL;
}

static json_t *optional_scale(double scale)
{
    return scale ? json_real(scale) : NULL;
}

static json_t *words_json(struct pool *pool, const char *const *words, size_t count,
                          const bool *chosen)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        if (words[i] && (!chosen || chosen[i]))
            json_array_append_new(array, text_json(pool, words[i]));
    return array;
}

static json_t *duration_json(uint64_t duration_ns)
{
    return duration_ns == DURATION_ONCE ? json_string("once")
                                        : json_sprintf("%.9gs", (double)duration_ns / 1e9);
}

static json_t *command_json(struct pool *pool, const struct tree_spec *tree, text_list command)
{
    text_list words = tree_public_words(pool, command, tree->keeps_arguments);
    return words_json(pool, words.items, words.count, NULL);
}

/* A result is passed around, so it has the names of the environment but not the values. */
static json_t *environment_json(struct pool *pool, const struct tree_spec *tree)
{
    json_t *environment = json_object();
    EACH(setting, tree->environment) {
        const char *name = pool_printf(pool, "%.*s", (int)strcspn(*setting, "="), *setting);
        bool is_rate = tree->is_agent && agent_variable_is_rate(*setting);
        json_object_set_new(environment, text_valid(pool, name),
                            is_rate ? json_string(RATE_PLACEHOLDER) : json_null());
    }
    return environment;
}

static json_t *progress_json(struct pool *pool, const struct progress_source *source)
{
    if (source->kind == PROGRESS_FILE)
        return json_pack("{s:o}", "file", text_json(pool, source->file));
    if (source->kind == PROGRESS_EVENT)
        return json_pack("{s:o}", "event", text_json(pool, source->event.name));
    return json_boolean(source->kind == PROGRESS_PAGE);
}

static json_t *measures_json(struct pool *pool, const struct tree_spec *workload)
{
    json_t *array = json_array();
    EACH(measure, workload->measures)
        json_array_append_new(array,
                              json_pack("{s:o, s:o, s:s}", "name", text_json(pool, measure->name),
                                        "pattern", text_json(pool, measure->pattern), "better",
                                        measure->higher_is_better ? "higher" : "lower"));
    return array;
}

static json_t *workload_json(struct pool *pool, const struct tree_spec *workload)
{
    const char *cpus = workload->cpus.count ? cpus_format(pool, workload->cpus) : NULL;
    json_t *json = json_object();

    json_object_set_new(json, "run", command_json(pool, workload, workload->run));
    json_object_set_new(json, "prepare", command_json(pool, workload, workload->prepare));
    if (workload->environment.count)
        json_object_set_new(json, "env", environment_json(pool, workload));
    json_object_set_new(json, "dir", text_json(pool, workload->directory));
    json_object_set_new(json, "cpus", text_json(pool, cpus));
    json_object_set_new(json, "progress", progress_json(pool, &workload->progress));
    if (workload->measures.count)
        json_object_set_new(json, "measures", measures_json(pool, workload));
    if (workload->ready.count)
        json_object_set_new(json, "ready", command_json(pool, workload, workload->ready));
    if (workload->container.name)
        json_object_set_new(json, "container",
                            json_pack("{s:s, s:s}", "name", workload->container.name, "runtime",
                                      runtime_names[workload->container.runtime]));
    if (workload->is_background)
        json_object_set_new(json, "scored", json_false());
    return json;
}

static json_t *workloads_json(struct pool *pool, const struct scenario *scenario)
{
    json_t *array = json_array();
    EACH(workload, scenario->workloads)
        json_array_append_new(array, workload_json(pool, workload));
    return array;
}

static json_t *budgets_json(struct pool *pool, const struct scenario *scenario)
{
    json_t *array = json_array();
    EACH(budget, scenario->budgets)
        json_array_append_new(array, json_pack("{s:o, s:o, s:f, s:o*, s:o*}", "variant",
                                               text_json(pool, budget->variant.name), "metric",
                                               text_json(pool, budget_metric(budget)),
                                               budget->at_least ? "min" : "max", budget->limit,
                                               "counter", optional_text(pool, budget->counter),
                                               "program", optional_text(pool, budget->program)));
    return array;
}

static json_t *numbers_json(struct pool *pool, constant_list numbers)
{
    if (!numbers.count || !numbers.items->variable)
        return numbers.count ? text_json(pool, numbers.items->value) : NULL;
    json_t *members = json_object();
    EACH(number, numbers)
        json_object_set_new(members, text_valid(pool, number->variable),
                            text_json(pool, number->value));
    return members;
}

static json_t *maps_json(struct pool *pool, const struct variant_setup *setup)
{
    json_t *maps = json_object();
    EACH(map, setup->maps) {
        json_t *entries = json_array();
        EACH(entry, map->entries)
            json_array_append_new(entries, json_pack("{s:o*, s:o*, s:o*}", "key",
                                                     numbers_json(pool, entry->key), "value",
                                                     numbers_json(pool, entry->value), "program",
                                                     optional_text(pool, entry->program)));
        json_object_set_new(maps, text_valid(pool, map->name),
                            json_pack("{s:o*, s:o*, s:o*, s:o}", "max_entries",
                                      optional_size(map->max_entries), "key_size",
                                      optional_size(map->key_size), "value_size",
                                      optional_size(map->value_size), "entries", entries));
    }
    return maps;
}

static json_t *layout_json(struct pool *pool, const struct layout *layout)
{
    if (!layout)
        return json_null();
    return json_pack(
        "{s:o, s:s, s:o*, s:o, s:o, s:o, s:o, s:o, s:o, s:o*, s:o*, s:o*}", "map",
        text_json(pool, layout->map), "key", layout->owner == OWNER_TID ? "thread" : "process",
        "key_field", optional_text(pool, layout->key_field), "time",
        text_json(pool, layout->time_field), "unit", json_sprintf("%gns", layout->time_unit_ns),
        "counters", words_json(pool, layout->counter_fields, COUNTER_MAX, NULL), "events",
        words_json(pool, layout->event_arrays, COUNTER_MAX, NULL), "cpu_arrays",
        words_json(pool, layout->cpu_arrays, COUNTER_MAX, NULL), "rate",
        text_json(pool, layout->rate_variable), "cgroup", optional_text(pool, layout->cgroup_field),
        "scale", optional_scale(layout->scale), "counter_scale",
        optional_scale(layout->counter_scale));
}

/* A label may have two conditions: a "regex", and a "not". */
static json_t *match_json(struct pool *pool, const struct metric_query *query)
{
    json_t *match = json_object();
    EACH(matcher, query->match) {
        const char *label = text_valid(pool, matcher->label);
        json_t *condition = text_json(pool, matcher->text);
        if (matcher->regex)
            condition = json_pack("{s:o}", "regex", condition);
        if (matcher->is_negated)
            condition = json_pack("{s:o}", "not", condition);

        json_object_update(condition, json_object_get(match, label));
        json_object_set_new(match, label, condition);
    }
    return match;
}

static json_t *metrics_json(struct pool *pool, const struct agent_metrics *metrics)
{
    static const char *const types[] = {[METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge"};
    const struct web_address *address = &metrics->address;
    if (!address->url)
        return NULL;

    json_t *json = json_object();
    json_object_set_new(json, "url", text_json(pool, text_hide_credentials(pool, address->url)));
    json_object_set_new(json, "token_file", optional_text(pool, address->token_file));
    json_object_set_new(json, "ca_file", optional_text(pool, address->ca_file));
    json_object_set_new(json, "name", json_string(metrics->query.name));
    json_object_set_new(json, "label", json_string(metrics->query.label));
    json_object_set_new(json, "key", json_string(metric_key_names[metrics->key]));
    json_object_set_new(json, "type", optional_text(pool, types[metrics->query.type]));
    json_object_set_new(json, "unit",
                        metrics->unit_ns ? json_sprintf("%gns", metrics->unit_ns)
                                         : json_string("share"));
    json_object_set_new(json, "match", match_json(pool, &metrics->query));
    return json;
}

static json_t *agent_json(struct pool *pool, const struct agent_spec *agent)
{
    json_t *run = command_json(pool, &agent->tree, agent->tree.run);
    json_t *environment = environment_json(pool, &agent->tree);
    return json_pack(
        "{s:s, s:o, s:o, s:o*, s:o*, s:o*, s:o, s:o, s:o*}", "name", agent->name, "run", run, "env",
        environment, "dir", optional_text(pool, agent->tree.directory), "pid",
        optional_size(agent->pid), "cgroup", optional_text(pool, agent->cgroup), "settle",
        json_sprintf("%.9gs", (double)agent->settle_ns / 1e9), "timeout",
        duration_json(agent->timeout_ns), "metrics", metrics_json(pool, &agent->metrics));
}

static json_t *agents_json(struct pool *pool, const struct variant_setup *setup)
{
    json_t *agents = json_array();
    EACH(agent, setup->agents)
        json_array_append_new(agents, agent_json(pool, *agent));
    return agents;
}

const char *scenario_resolved(struct pool *pool, const struct scenario *scenario)
{
    SCOPED_POOL(scope);
    json_t *variants = json_array();
    json_t *events = json_array();
    EACH(spec, scenario->variants)
        json_array_append_new(
            variants, text_json(scope, spec->stands_for ? pool_printf(scope, "%s=%s", spec->name,
                                                                      spec->stands_for)
                                                        : spec->name));
    EACH(event, scenario->events)
        json_array_append_new(events, text_json(scope, event->name));

    json_t *json = json_object();
    json_object_set_new(json, "name", text_json(scope, scenario->name));
    json_object_set_new(json, "duration", duration_json(scenario->duration_ns));
    json_object_set_new(json, "timeout", duration_json(scenario->timeout_ns));
    json_object_set_new(json, "interval", duration_json(scenario->interval_ns));
    json_object_set_new(json, "slot", duration_json(scenario->slot_ns));
    if (scenario->until_decided)
        json_object_set_new(json, "time_limit", duration_json(scenario->time_limit_ns));
    else
        json_object_set_new(json, "rounds", json_integer((json_int_t)scenario->rounds));
    if (scenario->precision > 0)
        json_object_set_new(json, "precision", json_real(scenario->precision));
    json_object_set_new(json, "blocks", json_integer((json_int_t)scenario->blocks));
    json_object_set_new(json, "map_entries", json_integer((json_int_t)scenario->map_entries));
    json_object_set_new(json, "counters", json_string(counter_choice_name(scenario->counters)));
    json_object_set_new(json, "events", events);
    json_object_set_new(json, "passes",
                        words_json(scope, pass_names, PASS_COUNT, scenario->passes));
    json_object_set_new(json, "observe",
                        words_json(scope, observer_names, OBSERVER_COUNT, scenario->observers));
    json_object_set_new(json, "isolate", json_boolean(scenario->company == COMPANY_ALONE));
    json_object_set_new(json, "by_thread", json_boolean(scenario->by_thread));
    json_object_set_new(json, "variants", variants);
    json_object_set_new(json, "layout", layout_json(scope, scenario->setup.layout));
    if (scenario->setup.maps.count)
        json_object_set_new(json, "maps", maps_json(scope, &scenario->setup));
    if (scenario->setup.agents.count)
        json_object_set_new(json, "agents", agents_json(scope, &scenario->setup));
    json_object_set_new(json, "workloads", workloads_json(scope, scenario));
    json_object_set_new(json, "budgets", budgets_json(scope, scenario));
    if (scenario->cgroup)
        json_object_set_new(json, "cgroup", text_json(scope, scenario->cgroup));

    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(json);
    pool_defer(pool, free, text);
    return text;
}
