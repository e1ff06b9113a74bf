/* Two stored results, set side by side with the reasons not to trust the difference. */
#include "report/sections.h"

#include "base/text.h"
#include "keeper/tree.h"
#include "report/caveat_wording.h"

#include <jansson.h>

static void note_change(struct pool *pool, text_list *changes, const char *what, const char *old,
                        const char *new)
{
    if (!text_same(old, new))
        result_note(pool, changes, "%s: %s, then %s", what, old ? old : "not stated",
                    new ? new : "not stated");
}

static text_list host_changes(struct pool *pool, const struct result *old, const struct result *new)
{
    text_list changes = {0};
    note_change(pool, &changes, "label", old->label, new->label);
    note_change(pool, &changes, "revision", old->revision, new->revision);
    note_change(pool, &changes, "CPU", old->host.cpu, new->host.cpu);
    note_change(pool, &changes, "allowed CPUs", old->host.cpus_allowed, new->host.cpus_allowed);
    note_change(pool, &changes, "kernel", old->host.kernel, new->host.kernel);
    note_change(pool, &changes, "governor", old->host.governor, new->host.governor);
    note_change(pool, &changes, "virtualisation", old->host.virtualisation,
                new->host.virtualisation);
    note_change(pool, &changes, "switchmark", old->version, new->version);
    EACH(caveat, old->caveats)
        result_note(pool, &changes, "the old run has a caveat: %s", caveat_sentence(pool, caveat));
    EACH(caveat, new->caveats)
        result_note(pool, &changes, "the new run has a caveat: %s", caveat_sentence(pool, caveat));
    return changes;
}

/* NULL if the result has none. Earlier releases stored "blocks" as "cost_rounds". */
static json_t *load_settings(const char *resolved)
{
    /* Else 3 and 3.0 would differ. */
    json_t *settings = json_loads(resolved ? resolved : "", JSON_DECODE_INT_AS_REAL, NULL);
    json_t *blocks = json_object_get(settings, "cost_rounds");
    if (blocks) {
        json_object_set(settings, "blocks", blocks);
        json_object_del(settings, "cost_rounds");
    }
    return settings;
}

static bool lacks_arguments(const json_t *command)
{
    return text_equal(json_string_value(json_array_get(command, 1)), ARGUMENTS_LEFT_OUT);
}

static void leave_out_arguments(json_t *command)
{
    while (json_array_size(command) > 2)
        json_array_remove(command, 2);
    if (json_array_size(command) == 2)
        json_array_set_new(command, 1, json_string(ARGUMENTS_LEFT_OUT));
}

/* Where one result lacks a command's arguments, only the programs can be compared. */
static void align_commands(json_t *before, json_t *after, const char *section, const char *key)
{
    json_t *old_trees = json_object_get(before, section);
    json_t *new_trees = json_object_get(after, section);

    for (size_t i = 0; i < json_array_size(new_trees); i++) {
        json_t *old = json_object_get(json_array_get(old_trees, i), key);
        json_t *new = json_object_get(json_array_get(new_trees, i), key);
        if (lacks_arguments(old) || lacks_arguments(new)) {
            leave_out_arguments(old);
            leave_out_arguments(new);
        }
    }
}

static void note_settings(struct pool *pool, text_list *changes, const char *old, const char *new)
{
    json_t *before = load_settings(old);
    json_t *after = load_settings(new);
    align_commands(before, after, "workloads", "run");
    align_commands(before, after, "workloads", "prepare");
    align_commands(before, after, "agents", "run");

    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(after, key, value)
        if (before && !text_equal(key, "variants") &&
            !json_equal(value, json_object_get(before, key)))
            result_note(pool, changes, "the scenario was run with other %s%s",
                        text_equal(key, "workloads") ? "" : "settings: ", key);
    json_decref(before);
    json_decref(after);
}

static void add_scenario(struct page *page, const struct scenario_result *old,
                         const struct scenario_result *new)
{
    text_list changes = {0};
    page_add(page, BLOCK_HEADING, new->name);
    struct block *table = page_table(page, "Old and new",
                                     "<variant;old|ns/call;new|ns/call;change|%;old|× probe;new|× "
                                     "probe;old share|%;new share|%");
    table->footnote = "Cost relative to probe was measured within each run, and so carries over "
                      "better than ns per call.";
    note_change(page->pool, &changes, "counters", old->counters, new->counters);
    note_settings(page->pool, &changes, old->resolved, new->resolved);
    EACH(after, new->variants) {
        const struct variant_result *before = result_variant(old, after->name);
        if (!before) {
            result_note(page->pool, &changes, "%s is in the new result only", after->name);
            continue;
        }
        note_change(page->pool, &changes, pool_printf(page->pool, "SHA-256 of %s", after->name),
                    before->sha256, after->sha256);
        table_text(page, table, after->name);
        table_estimate(page, table, before->cost.ns_per_call, STYLE_PLAIN);
        table_estimate(page, table, after->cost.ns_per_call, STYLE_PLAIN);
        table_number(page, table,
                     after->cost.ns_per_call.value / before->cost.ns_per_call.value - 1,
                     STYLE_PERCENT);
        table_estimate(page, table, before->cost.cost_vs_probe, STYLE_PLAIN);
        table_estimate(page, table, after->cost.cost_vs_probe, STYLE_PLAIN);
        table_estimate(page, table, time_score(before, SCORE_SHARE), STYLE_PERCENT);
        table_estimate(page, table, time_score(after, SCORE_SHARE), STYLE_PERCENT);
    }
    EACH(before, old->variants)
        if (!result_variant(new, before->name))
            result_note(page->pool, &changes, "%s is in the old result only", before->name);
    page_list(page, "Differences", changes);
}

struct page *report_comparison(struct pool *pool, const struct result *old,
                               const struct result *new)
{
    struct page *page = NEW(pool, struct page);
    *page = (struct page){.pool = pool, .title = "switchmark comparison"};
    bool other_host = !report_same_hardware(old, new) ||
                      (old->label && new->label && !text_equal(old->label, new->label));
    text_list changes = host_changes(pool, old, new);
    page_add(page, BLOCK_LEAD,
             other_host ? "These results may come from different hosts, so the difference in cost "
                          "says nothing about the programs."
                        : "A comparison across runs is weak evidence, and gives no verdict.");
    page_add(page, BLOCK_PARAGRAPH,
             "On one host, one program's cost can drift by tens of percent within minutes, which "
             "no interval here includes. "
             "To judge a change, measure both sides in one run: switchmark gate --base OLD.o "
             "--candidate NEW.o");
    EACH(scenario, old->scenarios)
        if (!scenario_named(new, scenario->name))
            result_note(pool, &changes, "scenario %s is in the old result only", scenario->name);
    EACH(scenario, new->scenarios)
        if (!scenario_named(old, scenario->name))
            result_note(pool, &changes, "scenario %s is in the new result only", scenario->name);
    page_list(page, "Differences", changes);
    EACH(scenario, new->scenarios)
        if (scenario_named(old, scenario->name))
            add_scenario(page, scenario_named(old, scenario->name), scenario);
    shorten_object_names(page, (result_list){(struct result[]){*old, *new}, 2, 0});
    return page;
}
