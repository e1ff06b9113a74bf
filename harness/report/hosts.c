/* Many results: hosts side by side, and each host over time. Nothing is ever pooled. */
#include "report/sections.h"

#include "analysis/caveats.h"
#include "base/text.h"
#include "report/history.h"

#include <stdlib.h>
#include <string.h>

const struct scenario_result *scenario_named(const struct result *result, const char *name)
{
    EACH(scenario, result->scenarios)
        if (text_equal(scenario->name, name))
            return scenario;
    return NULL;
}

const struct variant_result *variant_in(const struct result *result, const char *scenario,
                                        const char *variant)
{
    const struct scenario_result *found = scenario_named(result, scenario);
    return found ? result_variant(found, variant) : NULL;
}

static bool is_replay(const struct result *result)
{
    return result->scenarios.count && result->scenarios.items[0].timeline.source;
}

/* Without a label, nothing says that two results come from one host. */
static bool same_host(const struct result *left, const struct result *right)
{
    return text_equal(left->label, right->label) && report_same_hardware(left, right) &&
           !is_replay(left) && !is_replay(right);
}

static int oldest_first(const void *left, const void *right)
{
    const char *first = ((const struct result *)left)->started;
    const char *second = ((const struct result *)right)->started;
    return strcmp(first ? first : "", second ? second : "");
}

/* Both are items of one list. */
static bool supersedes(const struct result *new, const struct result *old)
{
    int order = oldest_first(old, new);
    bool covers = same_host(new, old) && (order < 0 || (order == 0 && old < new)) &&
                  (new->gate.verdict || !old->gate.verdict);
    EACH(scenario, old->scenarios)
        covers = covers && scenario_named(new, scenario->name);
    return covers;
}

result_list latest_of_each_host(struct pool *pool, result_list results)
{
    result_list latest = {0};
    EACH(result, results) {
        bool superseded = false;
        EACH(other, results)
            superseded = superseded || supersedes(other, result);
        if (!superseded)
            PUSH(pool, latest, *result);
    }
    return latest;
}

static text_list scenario_names(struct pool *pool, result_list results)
{
    text_list names = {0};
    EACH(result, results)
        EACH(scenario, result->scenarios)
            text_list_add_new(pool, &names, scenario->name);
    return names;
}

static text_list variant_names(struct pool *pool, result_list results, const char *scenario_name)
{
    text_list names = {0};
    EACH(result, results) {
        const struct scenario_result *scenario = scenario_named(result, scenario_name);
        for (size_t i = 0; scenario && i < scenario->variants.count; i++)
            text_list_add_new(pool, &names, scenario->variants.items[i].name);
    }
    return names;
}

/* None if a caveat voids it. The rounds that an unfinished run has are shown, as it says so. */
static struct estimate figure_in(const struct result *result, const char *scenario,
                                 const char *name, enum figure_id id)
{
    const struct variant_result *variant = variant_in(result, scenario, name);
    if (!variant)
        return NO_ESTIMATE;

    struct figure_owner owner = figure_owner_of(variant, TIME_METRIC);
    caveat_set caveats =
        caveats_on(result->caveats, scenario_named(result, scenario), &figures[id], owner);
    if (caveat_with(caveats & ~CAVEAT_BIT(CAVEAT_INCOMPLETE), EFFECT_VOIDS))
        return NO_ESTIMATE;
    return figure_value(&figures[id], owner);
}

static void add_side_by_side(struct page *page, result_list latest, const char *scenario_name)
{
    struct block *table = page_table(page, scenario_name, "<variant");
    text_list variants = variant_names(page->pool, latest, scenario_name);
    EACH(result, latest) {
        const struct scenario_result *scenario = scenario_named(result, scenario_name);
        const char *host = report_result_name(page->pool, latest, result);
        table_column(page, table, host,
                     pool_printf(page->pool, "ns/call, counters: %s",
                                 scenario && scenario->counters ? scenario->counters : "n/a"));
        table_column(page, table, host, "share error %");
    }
    EACH(variant, variants) {
        table_text(page, table, *variant);
        EACH(result, latest) {
            table_estimate(page, table,
                           figure_in(result, scenario_name, *variant, FIGURE_NS_PER_CALL),
                           STYLE_PLAIN);
            table_estimate(page, table, figure_in(result, scenario_name, *variant, FIGURE_SHARE),
                           STYLE_PERCENT);
        }
    }
}

/* A result that repeats another, or has no date, has no place in a trend. */
static void add_trend(struct page *page, result_list results, const struct result *host,
                      const char *name)
{
    struct fleet *fleet = fleet_new(page->pool);
    struct error ignored;
    EACH(result, results)
        if (same_host(result, host))
            fleet_add(fleet, result, NULL, &ignored);
    if (!fleet->hosts.count || fleet->hosts.items->nights.count < 2)
        return;

    fleet_sort(fleet);
    const struct fleet_host *own = fleet->hosts.items;
    struct judging judging = {.now_s = own->nights.items[own->nights.count - 1].time_s};
    struct host_verdict verdict = steps_judge(page->pool, own, &judging);
    PAGE_PRINTF(page, BLOCK_HEADING, "Trend for %s", name);
    trend_add(page, &verdict, false);
}

void add_hosts(struct page *page, result_list results, result_list latest)
{
    if (latest.count > 1) {
        text_list scenarios = scenario_names(page->pool, latest);
        page_add(page, BLOCK_HEADING, "Hosts side by side");
        page_add(page, BLOCK_PARAGRAPH,
                 "The latest result of each host. Costs from different hosts are never pooled.");
        EACH(scenario, scenarios)
            add_side_by_side(page, latest, *scenario);
    }
    EACH(host, latest) {
        bool shown = false;
        EACH(other, latest)
            shown = shown || (other < host && same_host(other, host));
        if (!shown)
            add_trend(page, results, host, report_result_name(page->pool, latest, host));
    }
}
