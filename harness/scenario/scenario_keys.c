/* The top level of a scenario file, and its budgets. */
#include "scenario/keys.h"

#include "base/parse.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define BUDGETS_LIMIT 256

static bool parse_limit(const struct figure *figure, const char *text, double *limit,
                        struct error *err)
{
    if (figure->unit == UNIT_NS)
        return parse_nanoseconds(text, limit, err);
    if (figure->unit == UNIT_COUNT && strchr(text, '%'))
        return REJECT(err, "\"%s\" is not a count for each call, such as 11 or 2.5", text);
    /* A fraction of 5 would be 500%, so a bare number above 1 has lost its percent sign. */
    return parse_fraction(text, figure->unit == UNIT_FRACTION ? 1 : 1e6, limit, err);
}

static bool read_limit(const struct keys *keys, const struct node *node, struct budget *budget)
{
    const char *text = NULL;
    if (!keys_text(keys, node, &text))
        return false;
    return parse_limit(&figures[budget->figure], text, &budget->limit, keys->err) ||
           keys_blame(keys, node);
}

static bool read_figure(const struct keys *keys, const struct node *node, struct budget *budget)
{
    struct choice_of_figure {
        const char *name;
        enum figure_id id;
    };
    SCOPED_POOL(pool);
    LIST(struct choice_of_figure) choices = {0};
    EACH(workload, keys->scenario->workloads)
        EACH(measure, workload->measures)
            PUSH(pool, choices, (struct choice_of_figure){measure->name, FIGURE_MEASURE_WORSE});
    EACH_FIGURE(figure)
        if (figure->uses & USE_BUDGETS)
            PUSH(pool, choices,
                 (struct choice_of_figure){figure->name, (enum figure_id)(figure - figures)});

    const char *name = NULL;
    size_t row = 0;
    if (!keys_text(keys, node, &name))
        return false;
    if (!parse_name(name, "metric", choices.items, choices.count, sizeof *choices.items, &row,
                    keys->err))
        return keys_blame(keys, node);

    budget->figure = choices.items[row].id;
    budget->measure = budget->figure == FIGURE_MEASURE_WORSE ? choices.items[row].name : NULL;
    return true;
}

static bool read_counter(const struct keys *keys, const struct node *node, struct budget *budget)
{
    const char *name = NULL;
    struct event event;
    if (figures[budget->figure].home != HOME_ERROR)
        return REJECT_AT(keys, node, "goes with the metrics share, wape and coverage");
    if (!keys_text(keys, node, &name))
        return false;
    if (!event_parse(keys->pool, name, &event, keys->err))
        return keys_blame(keys, node);
    budget->counter = event.name;
    return true;
}

static bool read_budget(const struct keys *keys, const struct node *node)
{
    enum { VARIANT, METRIC, MAX, MIN, COUNTER, PROGRAM, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"variant", "metric",  "max",
                                                 "min",     "counter", "program"};
    const struct node *found[KEY_COUNT] = {0};
    struct budget budget = {.where = pool_printf(keys->pool, "%s:%zu", keys->file, node->line)};
    if (keys->scenario->budgets.count >= BUDGETS_LIMIT)
        return REJECT_AT(keys, node, "more than the limit of %d budgets", BUDGETS_LIMIT);
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[VARIANT] || !found[METRIC] || (!found[MAX] && !found[MIN]))
        return REJECT_AT(keys, node,
                         "a budget needs \"variant\", \"metric\", and \"max\" or \"min\"");
    if (!keys_variant(keys, found[VARIANT], &budget.variant) ||
        !read_figure(keys, found[METRIC], &budget))
        return false;
    if (found[COUNTER] && !read_counter(keys, found[COUNTER], &budget))
        return false;
    if (found[PROGRAM] && figures[budget.figure].home != HOME_PROGRAM_WORK)
        return REJECT_AT(keys, found[PROGRAM],
                         "goes with the metrics helper_calls and instructions");
    if (found[PROGRAM] && !keys_text(keys, found[PROGRAM], &budget.program))
        return false;
    double most = INFINITY;
    for (int bound = MAX; bound <= MIN; bound++) {
        if (!found[bound])
            continue;
        budget.at_least = bound == MIN;
        if (!read_limit(keys, found[bound], &budget))
            return false;
        if (bound == MIN && budget.limit > most)
            return REJECT_AT(keys, found[MIN],
                             "is above \"max\", so nothing could meet the budget");
        most = budget.limit;
        PUSH(keys->pool, keys->scenario->budgets, budget);
    }
    return true;
}

static bool read_variant(const struct keys *keys, const struct node *node)
{
    struct variant_spec spec;
    keys->scenario->rates_from = "the scenario";
    if (!keys_variant(keys, node, &spec))
        return false;
    return scenario_add_variant(keys->pool, keys->scenario, spec, keys->err) ||
           keys_blame(keys, node);
}

static bool read_setting(const struct keys *keys, const struct node *node,
                         const struct setting *setting)
{
    text_list words = {0};
    return keys_words(keys, node, &words) &&
           (setting->apply(keys->pool, keys->scenario, text_join(keys->pool, words, ","),
                           keys->err) ||
            keys_blame(keys, node));
}

static const char *name_from_file(struct pool *pool, const char *file)
{
    const char *name = basename(file);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? pool_printf(pool, "%.*s", (int)(dot - name), name) : name;
}

bool scenario_parse(struct pool *pool, const char *file, const char *directory, struct bytes source,
                    const struct surroundings *surroundings, struct scenario *scenario,
                    struct error *err)
{
    enum { WORKLOADS, NAME, DESCRIPTION, VARIANTS, BUDGETS, LAYOUT, MAPS, AGENTS, FIRST_SETTING };
    static const char *const sections[FIRST_SETTING] = {
        "workloads", "name", "description", "variants", "budgets", "layout", "maps", "agents"};
    const struct keys keys = {pool, file, directory, surroundings, scenario, err};
    size_t key_count = FIRST_SETTING + setting_count;
    const char **names = NEW_ARRAY(pool, const char *, key_count);
    const struct node **found = NEW_ARRAY(pool, const struct node *, key_count);
    for (size_t i = 0; i < key_count; i++)
        names[i] = i < FIRST_SETTING ? sections[i] : settings[i - FIRST_SETTING].key;

    struct node root;
    *scenario = scenario_defaults(name_from_file(pool, file));
    if (!document_parse(pool, file, source, &root, err) ||
        !keys_sort(&keys, &root, names, key_count, found))
        return false;
    for (size_t i = FIRST_SETTING; i < key_count; i++) {
        enum company earlier = scenario->company;
        if (found[i] && !read_setting(&keys, found[i], &settings[i - FIRST_SETTING]))
            return false;
        if (earlier != COMPANY_UNSET && earlier != scenario->company)
            return REJECT_AT(&keys, found[i], "contradicts \"isolate\"; give one of the two");
    }
    if ((found[NAME] && !keys_text(&keys, found[NAME], &scenario->name)) ||
        (found[DESCRIPTION] && !keys_text(&keys, found[DESCRIPTION], &scenario->description)) ||
        (found[LAYOUT] && !keys_read_layout(&keys, found[LAYOUT])) ||
        (found[MAPS] && !keys_read_maps(&keys, found[MAPS])) ||
        !keys_each(&keys, found[AGENTS], keys_read_agent) ||
        !keys_each(&keys, found[VARIANTS], read_variant) ||
        !keys_each(&keys, found[WORKLOADS], keys_read_workload) ||
        !keys_each(&keys, found[BUDGETS], read_budget))
        return false;
    if (found[NAME] && !*scenario->name)
        return REJECT_AT(&keys, found[NAME], "is empty");
    if (found[VARIANTS] && !scenario->variants.count)
        return REJECT_AT(&keys, found[VARIANTS], "the list is empty");
    if (scenario->events.count && scenario->counters != COUNTERS_AUTO)
        return REJECT_AT(&keys, &root,
                         "\"counters\" and \"events\" both choose the counters; give one");
    return scenario->workloads.count ||
           REJECT_AT(&keys, &root, "a scenario needs \"workloads\", with at least one");
}

bool scenario_parse_agents(struct pool *pool, const char *file, const char *directory,
                           struct bytes source, const struct surroundings *surroundings,
                           struct scenario *scenario, struct error *err)
{
    const struct keys keys = {pool, file, directory, surroundings, scenario, err};
    struct node root;
    if (!document_parse(pool, file, source, &root, err))
        return false;
    EACH(section, root.children)
        if (section->key && strcasecmp(section->key, "agents") == 0 && section->children.count)
            return keys_each(&keys, section, keys_read_agent);
    return REJECT_AT(&keys, &root, "it has no \"agents\"");
}

bool scenario_parse_layout(struct pool *pool, const char *file, struct bytes source,
                           struct scenario *scenario, struct error *err)
{
    const struct keys keys = {pool, file, .scenario = scenario, .err = err};
    struct node root;
    bool found = false;
    if (!document_parse(pool, file, source, &root, err))
        return false;

    EACH(section, root.children) {
        bool is_layout = section->key && strcasecmp(section->key, "layout") == 0;
        bool is_maps = section->key && strcasecmp(section->key, "maps") == 0;
        if ((is_layout && !keys_read_layout(&keys, section)) ||
            (is_maps && !keys_read_maps(&keys, section)))
            return false;
        found = found || is_layout || is_maps;
    }
    return found || REJECT_AT(&keys, &root,
                              "it has no \"layout\" or \"maps\"; write it as in \"layout: {map: "
                              "busy, unit: ns}\"");
}
