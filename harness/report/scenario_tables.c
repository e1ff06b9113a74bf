/* A scenario's tables that have a row for each variant. */
#include "report/sections.h"

#include "base/text.h"

struct estimate time_score(const struct variant_result *variant, enum score score)
{
    return variant ? result_score(variant, result_main_scope(variant), TIME_METRIC, score)
                   : NO_ESTIMATE;
}

/* Starts the variant's row, if it was scored. */
static bool scored_row(struct page *page, struct block *table, const struct variant_result *variant)
{
    if (result_is_scored(variant))
        table_text(page, table, variant->name);
    return result_is_scored(variant);
}

static void add_other_errors(struct page *page, const struct scenario_result *scenario)
{
    bool joules = false;
    bool against_probe = scenario->conditions.side_by_side || scenario->timeline.source;
    struct block *table = page_table(page,
                                     against_probe ? "Share error against probe and in the counters"
                                                   : "Share error in the counters",
                                     against_probe ? "<variant;time vs probe|%" : "<variant");
    table->footnote =
        against_probe ? NULL : "--side-by-side also gives each variant's error against probe.";
    for (size_t metric = 1; metric < scenario->metrics.count; metric++)
        table_column(page, table, scenario->metrics.items[metric], "%");
    EACH(variant, scenario->variants)
        joules = joules || !isnan(variant->misbilled_joules.value);
    table_column(page, table, "billed to idle", "ms/round");
    if (joules)
        table_column(page, table, "misbilled", "J/round");
    EACH(variant, scenario->variants) {
        if (!scored_row(page, table, variant))
            continue;
        if (against_probe)
            table_estimate(page, table,
                           result_score(variant, SCOPE_VS_PROBE, TIME_METRIC, SCORE_SHARE),
                           STYLE_PERCENT);
        for (size_t metric = 1; metric < scenario->metrics.count; metric++)
            table_estimate(
                page, table,
                result_score(variant, SCOPE_PROCESS, scenario->metrics.items[metric], SCORE_SHARE),
                STYLE_PERCENT);
        table_number(page, table, variant->idle_ns.value, STYLE_MILLISECONDS);
        if (joules)
            table_estimate(page, table, variant->misbilled_joules, STYLE_PLAIN);
    }
}

static void add_error_detail(struct page *page, const struct scenario_result *scenario,
                             const char *metric)
{
    static const enum score shown[] = {SCORE_COVERAGE, SCORE_WAPE,   SCORE_BIAS,
                                       SCORE_SPREAD,   SCORE_MISSED, SCORE_TOP10};
    bool is_time = text_equal(metric, TIME_METRIC);
    struct block *table = page_table(
        page, pool_printf(page->pool, "Error in %s by process", metric),
        "<variant;coverage|%;wape|%;bias|%;spread|%;missed|% of processes;top 10 found|%");
    table->detail = true;
    if (is_time)
        table_column(page, table, "own standard error", "%");
    EACH(variant, scenario->variants) {
        if (!scored_row(page, table, variant))
            continue;
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            table_estimate(page, table, result_score(variant, SCOPE_PROCESS, metric, shown[i]),
                           STYLE_PERCENT);
        if (is_time)
            table_number(page, table, variant->standard_error.value, STYLE_PERCENT);
    }
}

static void add_scopes(struct page *page, const struct scenario_result *scenario)
{
    struct block *table = page_table(page, "Error in time by thread, cgroup and interval",
                                     "<variant;thread share|%;cgroup share|%;interval "
                                     "share|%;interval MAE|ms;interval MSE|ms²;interval MAPE|%");
    table->detail = true;
    table->footnote = "Kepler keeps no totals by thread; its models do with --by-thread.";
    EACH(variant, scenario->variants) {
        if (!scored_row(page, table, variant))
            continue;
        for (int scope = SCOPE_THREAD; scope <= SCOPE_INTERVAL; scope++)
            table_estimate(page, table, result_score(variant, scope, TIME_METRIC, SCORE_SHARE),
                           STYLE_PERCENT);
        table_estimate(page, table, result_score(variant, SCOPE_INTERVAL, TIME_METRIC, SCORE_MAE),
                       STYLE_MILLISECONDS);
        table_estimate(
            page, table,
            estimate_times(result_score(variant, SCOPE_INTERVAL, TIME_METRIC, SCORE_MSE), 1e-12),
            STYLE_PLAIN);
        table_estimate(page, table, result_score(variant, SCOPE_INTERVAL, TIME_METRIC, SCORE_MAPE),
                       STYLE_PERCENT);
    }
}

static void add_windows(struct page *page, const struct scenario_result *scenario)
{
    const struct variant_result *longest = NULL;
    EACH(variant, scenario->variants)
        if (variant->windows.count > (longest ? longest->windows.count : 1))
            longest = variant;
    if (!longest)
        return;
    struct block *table =
        page_table(page, "Share error in time, by the length of the window", "<variant");
    table->detail = true;
    EACH(window, longest->windows)
        table_column(page, table, pool_printf(page->pool, "%g s", window->window_ns / 1e9), "%");
    EACH(variant, scenario->variants)
        for (size_t i = scored_row(page, table, variant) ? 0 : SIZE_MAX; i < longest->windows.count;
             i++)
            table_estimate(page, table,
                           i < variant->windows.count ? variant->windows.items[i].share
                                                      : NO_ESTIMATE,
                           STYLE_PERCENT);
}

static void add_hidden_costs(struct page *page, const struct scenario_result *scenario)
{
    bool slowdown = false;
    bool histogram = false;
    bool failures = false;
    EACH(variant, scenario->variants) {
        slowdown = slowdown || !isnan(variant->slowdown.fraction.value);
        histogram = histogram || !isnan(variant->histogram.p50_ns);
        failures = failures || variant->failed_calls > 0 || variant->cost.recursion_misses > 0;
    }
    struct block *table = page_table(
        page, "What ns per call hides",
        pool_printf(page->pool, "<variant%s%s;maps|KiB;failed calls;recursion misses",
                    slowdown ? ";slowdown|ns/switch" : "", histogram ? ";p50|ns;p99|ns" : ""));
    table->detail = !slowdown && !histogram && !failures;
    table->footnote =
        slowdown ? "Slowdown: the time that the workload lost, over the machine's switches." : NULL;
    EACH(variant, scenario->variants) {
        if (isnan(variant->map_bytes) && !slowdown && !histogram)
            continue;
        table_text(page, table, variant->name);
        if (slowdown)
            table_estimate(page, table, variant->slowdown.ns_per_switch, STYLE_COUNT);
        if (histogram) {
            table_number(page, table, variant->histogram.p50_ns, STYLE_COUNT);
            table_number(page, table, variant->histogram.p99_ns, STYLE_COUNT);
        }
        table_number(page, table, variant->map_bytes / 1024, STYLE_COUNT);
        table_number(page, table, variant->failed_calls, STYLE_COUNT);
        table_number(page, table, variant->cost.recursion_misses, STYLE_COUNT);
    }
}

static void add_counters(struct page *page, const struct scenario_result *scenario)
{
    struct block *table = page_table(
        page, "Counters", "<counter;<scored against;running|% of time;exact over inherited|%");
    table->detail = !text_equal(scenario->counters, "hardware");
    EACH(counter, scenario->counter_details) {
        if (!scenario->rounds.count)
            break;
        table_text(page, table, counter->name);
        table_text(page, table, counter->scored_against);
        table_number(page, table, counter->running_fraction, STYLE_PERCENT);
        table_number(page, table, counter->exact_total / counter->inherited_total, STYLE_PERCENT);
    }
}

void add_scenario_tables(struct page *page, const struct result *result,
                         const struct scenario_result *scenario)
{
    if (!result->explains.count)
        add_overview(page, result, scenario, false);
    add_measure_table(page, result, scenario, "");
    add_agent_table(page, scenario);
    add_program_tables(page, result, scenario);
    add_other_errors(page, scenario);
    add_hidden_costs(page, scenario);
    add_counters(page, scenario);
    EACH(metric, scenario->metrics)
        add_error_detail(page, scenario, *metric);
    add_scopes(page, scenario);
    add_windows(page, scenario);
}
