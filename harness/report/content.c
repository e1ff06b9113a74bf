/*
 * Puts a report's page together: the conclusions first, then each scenario, then the small
 * print.
 */
#include "report/sections.h"

#include "base/text.h"

#include <inttypes.h>

static const char *counters_phrase(struct pool *pool, const struct scenario_result *scenario)
{
    if (scenario->metrics.count < 2)
        return pool_printf(pool, "Counters: %s.",
                           scenario->counters ? scenario->counters : "not stated");
    text_list names = {scenario->metrics.items + 1, scenario->metrics.count - 1, 0};
    return pool_printf(pool, "Counters: %s (%s).",
                       scenario->counters ? scenario->counters : "not stated",
                       text_join(pool, names, ", "));
}

static void add_facts(struct page *page, const struct scenario_result *scenario)
{
    struct pool *pool = page->pool;
    const struct truth *truth = &scenario->truth;
    text_list facts = {0};
    if (scenario->description)
        PUSH(pool, facts, pool_printf(pool, "%s.", scenario->description));
    PUSH(pool, facts, counters_phrase(pool, scenario));
    PUSH(pool, facts,
         pool_printf(pool, "Switches a second: %s; lost: %s.",
                     page_number(pool, scenario->switches_per_s, STYLE_COUNT),
                     page_number(pool, scenario->lost_switches, STYLE_COUNT)));
    if (!isnan(truth->cpu_ns))
        PUSH(pool, facts,
             pool_printf(pool, "True CPU time: %s s.",
                         page_number(pool, truth->cpu_ns / 1e9, STYLE_PLAIN)));
    if (truth->cross_check_ns > 0)
        PUSH(pool, facts,
             pool_printf(pool, "Its cross-check (%s) differs by %s%%.",
                         truth->cross_check ? truth->cross_check : "a second source",
                         page_number(pool, fabs(truth->cpu_ns / truth->cross_check_ns - 1),
                                     STYLE_PERCENT)));
    page_add(page, BLOCK_PARAGRAPH, text_join(pool, facts, " "));
}

/* Says each thing once, of all the variants that it holds for. */
static void add_notes(struct page *page, const struct scenario_result *scenario)
{
    struct pool *pool = page->pool;
    text_list statements = {0};
    text_list notes = {0};
    LIST(text_list) subjects = {0};
    EACH(variant, scenario->variants) {
        text_list own = {0};
        if (variant->origin)
            PUSH(pool, own,
                 pool_printf(pool, "%s%s%s.", variant->origin, variant->sha256 ? ", SHA-256 " : "",
                             variant->sha256 ? variant->sha256 : ""));
        EACH(note, variant->notes)
            PUSH(pool, own, *note);
        EACH(statement, own) {
            size_t at = text_list_add_new(pool, &statements, *statement);
            if (at == subjects.count)
                ADD(pool, subjects);
            PUSH(pool, subjects.items[at], variant->name);
        }
    }
    for (size_t i = 0; i < subjects.count; i++)
        PUSH(pool, notes,
             pool_printf(pool, "%s: %s", text_join(pool, subjects.items[i], ", "),
                         statements.items[i]));
    if (scenario->rates_from)
        PUSH(pool, notes,
             pool_printf(pool, "The variants and their rates came from %s.", scenario->rates_from));
    EACH(note, scenario->notes)
        PUSH(pool, notes, *note);
    page_list(page, "Notes", notes);
}

static void add_scenario(struct page *page, const struct result *result,
                         const struct scenario_result *scenario, const char *prefix)
{
    PAGE_PRINTF(page, BLOCK_HEADING, "%s%s", prefix, scenario->name);
    add_facts(page, scenario);
    if (page->with_plots && !result->explains.count) {
        add_scenario_plots(page, result, scenario);
        add_observer_plots(page, scenario);
    }
    if (result->explains.count)
        add_work_tables(page, result, scenario);
    add_scenario_tables(page, result, scenario);
    if (!result->explains.count)
        add_work_tables(page, result, scenario);
    add_cgroup_table(page, scenario);
    add_process_tables(page, scenario);
    add_observer_tables(page, &scenario->observers, scenario);
    add_notes(page, scenario);
}

static void add_fact(struct pool *pool, text_list *facts, const char *label, const char *value)
{
    if (value)
        PUSH(pool, *facts, pool_printf(pool, "%s%s", label, value));
}

static void add_small_print(struct page *page, const struct report *report,
                            const struct result *result, const char *prefix)
{
    struct pool *pool = page->pool;
    const struct host_facts *host = &result->host;
    text_list facts = {0};
    PAGE_PRINTF(page, BLOCK_HEADING, "%sAbout this run", prefix);
    if (!report->without_warnings)
        page_list(page, "Warnings", result->warnings);
    add_fact(pool, &facts, "Label: ", result->label);
    add_fact(pool, &facts, "revision: ", result->revision);
    add_fact(pool, &facts, "CPU: ", host->cpu);
    add_fact(pool, &facts, "online CPUs: ", host->cpus_online);
    add_fact(pool, &facts, "allowed: ",
             text_equal(host->cpus_allowed, host->cpus_online) ? NULL : host->cpus_allowed);
    add_fact(pool, &facts, "virtualisation: ", host->virtualisation);
    add_fact(pool, &facts, "governor: ", host->governor);
    add_fact(pool, &facts, "Linux ", host->kernel);
    add_fact(pool, &facts, "libbpf ", host->libbpf);
    add_fact(pool, &facts, "switchmark ", result->version);
    add_fact(pool, &facts, "started ", result->started);
    add_fact(pool, &facts, "seed ", pool_printf(pool, "%" PRId64, result->seed));
    PAGE_PRINTF(page, BLOCK_PARAGRAPH, "%s.%s", text_join(pool, facts, "; "),
                result->command ? " To repeat it:" : "");
    if (result->command)
        page_add(page, BLOCK_CODE, result->command);
}

const char *prefix_for(struct pool *pool, const struct result *result, result_list all)
{
    return all.count > 1 ? pool_printf(pool, "%s: ", report_result_name(pool, all, result)) : "";
}

struct page *report_page(struct pool *pool, const struct report *report, bool with_plots)
{
    if (report->page)
        return report->page;
    struct page *page = NEW(pool, struct page);
    *page = (struct page){.pool = pool, .title = "switchmark report", .with_plots = with_plots};
    result_list latest = latest_of_each_host(pool, report->results);
    EACH(result, latest) {
        add_conclusions(page, result, prefix_for(pool, result, latest));
        if (with_plots && result->warnings.count)
            PAGE_PRINTF(page, BLOCK_PARAGRAPH, "%s%zu warning%s, under “About this run”.",
                        prefix_for(pool, result, latest), result->warnings.count,
                        result->warnings.count == 1 ? "" : "s");
        add_checks(page, &result->gate, false);
        add_explanations(page, result, prefix_for(pool, result, latest));
    }
    if (report->results.count > 1)
        add_hosts(page, report->results, latest);
    EACH(result, latest) {
        EACH(scenario, result->scenarios)
            add_scenario(page, result, scenario, prefix_for(pool, result, latest));
        add_small_print(page, report, result, prefix_for(pool, result, latest));
    }
    page_list(page, "Names", shorten_object_names(page, report->results));
    return page;
}

struct page *report_night_page(struct pool *pool, const struct result *result)
{
    struct page *page = NEW(pool, struct page);
    const struct report report = {.results = {(struct result *)result, 1, 0}};
    const char *summary =
        result->gate.verdict ? result->gate.summary : result->recommendation.summary;
    *page = (struct page){.pool = pool, .title = "switchmark report"};
    if (summary)
        page_add(page, BLOCK_LEAD, summary);
    EACH(scenario, result->scenarios) {
        page_add(page, BLOCK_HEADING, scenario->name);
        add_facts(page, scenario);
        add_overview(page, result, scenario, false);
    }
    add_small_print(page, &report, result, "");
    page_add(page, BLOCK_PARAGRAPH,
             "For every table and plot, give its result.json to switchmark report.");
    page_list(page, "Names", shorten_object_names(page, report.results));
    return page;
}
