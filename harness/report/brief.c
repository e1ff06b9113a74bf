/* A terminal's first screen: the answer, one table, and what to do next. */
#include "report/sections.h"

#include "analysis/standing.h"
#include "base/text.h"

/* What changes how the table is to be read. The other notes wait for the full report. */
static void add_caveats(struct page *page, const struct scenario_result *scenario)
{
    text_list caveats = {0};
    EACH(variant, scenario->variants) {
        if (variant->agent.name && !variant->agent.interleaved &&
            !isnan(variant->cost.cpu_fraction.value))
            result_note(page->pool, &caveats,
                        "%s: Its cost was not interleaved, since it ran throughout.",
                        variant->name);
        if (variant->unreadable)
            result_note(page->pool, &caveats, "%s: No error figures: %s.", variant->name,
                        variant->unreadable);
    }
    EACH(note, scenario->notes)
        if (!text_starts(*note, NOTE_NO_JOULES))
            PUSH(page->pool, caveats, *note);
    page_list(page, "Notes", caveats);
}

static void add_scenario(struct page *page, const struct result *result,
                         const struct scenario_result *scenario, const char *prefix,
                         bool is_only_host)
{
    if (result->explains.count) {
        add_work_tables(page, result, scenario);
    } else if (is_only_host && !result->gate.checks.count) {
        struct block *table = add_overview(page, result, scenario, true);
        table->text =
            pool_printf(page->pool, "%s%s on %s (counters: %s)", prefix, table->text,
                        scenario->name, scenario->counters ? scenario->counters : "not stated");
        /* A run of the slowdown, histogram or work pass alone has nothing for that table. */
        if (block_is_empty(table)) {
            add_scenario_tables(page, result, scenario);
            add_work_tables(page, result, scenario);
        }
    }
    add_observer_tables(page, &scenario->observers, scenario);
    add_caveats(page, scenario);
}

/* Those that the recommendation passed over only because their intervals are wide. */
static text_list undecided_variants(struct pool *pool, const struct result *result)
{
    const struct recommendation *advice = &result->recommendation;
    standing_list standings = standings_overall(pool, result, advice->by);
    text_list names = {0};
    EACH(standing, standings)
        if (standing->error.value <= advice->max_error &&
            !(standing->error_bound <= advice->max_error))
            PUSH(pool, names, standing->variant->name);
    return names;
}

static const char *next_step(struct pool *pool, const struct result *result)
{
    if (text_equal(result->gate.verdict, VERDICT_REGRESSION) && result->gate.causes.count)
        return "`switchmark explain BASE CANDIDATE` lists every line that changed. ";
    if (result->gate.verdict || result->explains.count || !result->scenarios.count)
        return "";
    EACH(scenario, result->scenarios)
        if (!isnan(scenario->precision.target) && !scenario->precision.reached)
            return "A longer --time-limit narrows the intervals. ";
    if (!isnan(result->scenarios.items->precision.target))
        return "";
    if (result->scenarios.items->timeline.source)
        return result->scenarios.items->rounds.count > 1 ? "" : "--rounds 20 gives intervals. ";
    text_list undecided = undecided_variants(pool, result);
    return undecided.count
               ? pool_printf(pool,
                             "--precision takes more rounds, to settle whether %s can qualify. ",
                             text_join(pool, undecided, " or "))
               : "";
}

static void add_next(struct page *page, const struct report *report, result_list latest)
{
    struct pool *pool = page->pool;
    const char *step = latest.count == 1 ? next_step(pool, latest.items) : "";
    if (!report->folder) {
        PAGE_PRINTF(page, BLOCK_PARAGRAPH,
                    "Next: %s--full shows every table, and --format html the figures.", step);
        return;
    }
    const char *words[] = {"switchmark", "report", report->folder, "--full"};
    PAGE_PRINTF(page, BLOCK_PARAGRAPH,
                "Next: %sreport.html has the figures. For every table:", step);
    page_add(page, BLOCK_CODE, text_shell_words(pool, (text_list){words, COUNT_OF(words), 0}));
}

struct page *report_brief_page(struct pool *pool, const struct report *report)
{
    struct page *page = NEW(pool, struct page);
    result_list latest = latest_of_each_host(pool, report->results);
    page->pool = pool;
    EACH(result, latest) {
        add_conclusions(page, result, prefix_for(pool, result, latest));
        add_checks(page, &result->gate);
        add_explanations(page, result, prefix_for(pool, result, latest));
    }
    if (report->results.count > 1)
        add_hosts(page, report->results, latest);
    EACH(result, latest) {
        const char *prefix = prefix_for(pool, result, latest);
        EACH(scenario, result->scenarios)
            add_scenario(page, result, scenario, prefix, latest.count == 1);
        if (!report->without_warnings)
            page_list(page, pool_printf(pool, "%sWarnings", prefix), result->warnings);
    }
    add_next(page, report, latest);
    shorten_object_names(page, report->results);
    return page;
}
