/* A terminal's first screen: the answer, one table, and what to do next. */
#include "report/sections.h"

#include "base/text.h"
#include "host/hook.h"

#define NOTABLE_LAG_NS 1e8

/* What changes how the table is to be read. The other notes wait for the full report. */
static void add_notes(struct page *page, const struct scenario_result *scenario)
{
    text_list notes = {0};
    EACH(variant, scenario->variants) {
        if (variant->agent.name && !variant->agent.interleaved &&
            !isnan(variant->cost.cpu_fraction.value))
            result_note(page->pool, &notes,
                        "%s: Its cost was not interleaved, since it ran throughout.",
                        variant->name);
        if (variant->agent.lag_ns.value >= NOTABLE_LAG_NS)
            result_note(page->pool, &notes, "%s: Its figures lag by %.1f s.", variant->name,
                        variant->agent.lag_ns.value / 1e9);
        EACH(program, variant->programs)
            if (variant->sha256 && program_takes_part(program) &&
                hook_of(program->hook).kind == HOOK_SAMPLE)
                result_note(page->pool, &notes, "%s runs on cpu-clock, at %d Hz on each CPU.",
                            program->name, SAMPLES_PER_S);
        if (variant->unreadable)
            result_note(page->pool, &notes, "%s: No error figures: %s.", variant->name,
                        variant->unreadable);
    }
    EACH(note, scenario->notes)
        if (!text_starts(*note, NOTE_NO_JOULES))
            PUSH(page->pool, notes, *note);
    page_list(page, "Notes", notes);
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
        /* A run of the histogram or work pass alone has nothing for that table. */
        if (block_is_empty(table) && !scenario->readings.count) {
            add_scenario_tables(page, result, scenario);
            add_work_tables(page, result, scenario);
        }
        add_measure_table(page, result, scenario, prefix);
        add_container_table(page, scenario);
        add_moves_table(page, scenario, true);
    }
    add_observer_tables(page, &scenario->observers, scenario);

    /* The modes of a gate by replay have the same notes. */
    if (!scenario->timeline.source || scenario == result->scenarios.items || !result->gate.verdict)
        add_notes(page, scenario);
}

static bool has_undecided(const struct recommendation *advice)
{
    bool any = advice->for_kepler.best.wants_rounds;
    EACH(standing, advice->standings)
        any = any || standing->wants_rounds;
    return any;
}

static const char *next_step(const struct result *result)
{
    if (result->gate.verdict == VERDICT_REGRESSION && result->gate.causes.count)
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
    if (!has_undecided(&result->recommendation))
        return "";
    return result->scenarios.items->until_decided
               ? "A longer --time-limit may settle what is undecided. "
               : "Without --rounds, a run goes on until each variant is decided. ";
}

static void add_next(struct page *page, const struct report *report, result_list latest)
{
    struct pool *pool = page->pool;
    const char *step = latest.count == 1 ? next_step(latest.items) : "";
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
        add_checks(page, &result->gate, true);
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
