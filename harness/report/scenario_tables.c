/* A scenario's tables that have a row for each variant. */
#include "report/sections.h"

#include "analysis/standing.h"
#include "base/text.h"

struct estimate time_score(const struct variant_result *variant, enum score score)
{
    return variant ? result_score(variant, result_main_scope(variant), TIME_METRIC, score)
                   : NO_ESTIMATE;
}

/* Which columns and marks the overview has. */
struct overview {
    bool cost;
    bool net;
    bool over_base; /* a gate's ratio, in place of that to probe */
    bool work;
    bool error;
    bool frontier;
    bool bounded;
    bool own_rate;
    bool by_cgroup;
    text_list counters; /* that are judged, and that some variant bills */
};

static struct overview overview_of(struct pool *pool, const struct result *result,
                                   const struct scenario_result *scenario)
{
    struct overview has = {.over_base = result->gate.base,
                           .net = result_variant(scenario, "empty")};
    text_list counters = standing_judged_counters(pool, scenario);
    EACH(variant, scenario->variants) {
        has.counters = isnan(standing_worst_share(scenario, variant, counters).value) ? has.counters
                                                                                      : counters;
        has.cost = has.cost || !isnan(variant->cost.run_time_ns) ||
                   !isnan(variant->cost.ns_per_call.value);
        has.error = has.error || result_is_scored(variant);
        has.work = has.work || !isnan(variant->work.calls);
        has.by_cgroup = has.by_cgroup || variant->agent.by_cgroup;
        has.bounded = has.bounded || variant->cost.lower_bound;
        has.own_rate =
            has.own_rate || ((variant->sha256 || variant->agent.name) && variant->baseline &&
                             !text_equal(variant->baseline, "probe"));
    }
    has.net = has.net && has.cost;
    has.frontier = has.cost && has.error && !result->gate.verdict;
    has.bounded = has.bounded && has.cost;
    return has;
}

static const char *overview_footnote(struct pool *pool, struct overview has)
{
    return pool_printf(
        pool, "%s%s%s%s%s%s%sRanges are 95%% intervals; ± gives the longer side.",
        has.net ? "Net: less empty's cost. " : "",
        has.cost ? "Cost in ns: the switch program's. CPU: all its programs and readers, of the "
                   "whole machine. "
                 : "",
        has.error ? "Coverage: CPU time seen, unscaled. Wape: error in each process's time, once "
                    "scaled up. Share: the part of the energy billed to the wrong process. "
                  : "",
        has.counters.count ? pool_printf(pool, "Counter share: the same in the worst of %s. ",
                                         text_join(pool, has.counters, ", "))
                           : "",
        has.frontier ? "• No other is better on both CPU and share. " : "",
        has.bounded ? "† Its CPU is a lower bound. " : "",
        has.by_cgroup ? "‡ Its errors are by cgroup, not by process. " : "");
}

static struct estimate over_base(const struct gate *gate, const struct scenario_result *scenario,
                                 const struct variant_result *variant)
{
    EACH(check, gate->checks)
        if (text_equal(check->name, "cost") && text_equal(check->scenario, scenario->name) &&
            text_equal(variant->name, gate->candidate))
            return (struct estimate){check->value, check->low, check->high, {0}};
    return text_equal(variant->name, gate->base) ? EXACTLY(1) : NO_ESTIMATE;
}

static void add_overview(struct page *page, const struct result *result,
                         const struct scenario_result *scenario)
{
    struct overview has = overview_of(page->pool, result, scenario);
    const char *ratio = has.own_rate ? "cost|× own rate 0, or probe" : "cost|× probe";
    /* A result that does not say what its gate was by has the switch program's ratio. */
    const char *over_base_heading = result->gate.by ? "whole cost|× base" : "cost|× base";
    const char *costs =
        pool_printf(page->pool, ";cost|ns/call%s;%s;CPU|%%", has.net ? ";net|ns/call" : "",
                    has.over_base ? over_base_heading : ratio);
    struct block *table = page_table(
        page,
        result_is_emulated(result) ? "Cost (meaningless: emulated) and error" : "Cost and error",
        pool_printf(page->pool, "<variant%s%s%s%s", has.cost ? costs : "",
                    has.work ? ";calls;counter reads" : "",
                    has.error ? ";coverage|%;wape|%;share error|%" : "",
                    has.counters.count ? ";counter share|%" : ""));
    standing_list standings = standings_in(page->pool, scenario, result->recommendation.by);
    table->footnote = overview_footnote(page->pool, has);
    EACH(variant, scenario->variants) {
        if (!has.cost && !has.work && !has.error)
            break;
        table_text(
            page, table,
            pool_printf(page->pool, "%s%s%s%s", variant->name,
                        has.frontier &&
                                standings.items[variant - scenario->variants.items].on_frontier
                            ? " •"
                            : "",
                        has.bounded && variant->cost.lower_bound ? " †" : "",
                        variant->agent.by_cgroup ? " ‡" : ""));
        if (has.cost) {
            table_estimate(page, table, variant->cost.ns_per_call, STYLE_PLAIN);
            if (has.net)
                table_estimate(page, table, variant->cost.net_ns_per_call, STYLE_COUNT);
            table_estimate(page, table,
                           has.over_base ? over_base(&result->gate, scenario, variant)
                                         : variant->cost.cost_vs_probe,
                           STYLE_PLAIN);
            table_estimate(page, table, variant->cost.cpu_fraction, STYLE_PERCENT);
        }
        if (has.work) {
            table_number(page, table, variant->work.calls, STYLE_COUNT);
            table_number(page, table, variant->work.counter_reads, STYLE_COUNT);
        }
        for (int score = SCORE_COVERAGE; has.error && score <= SCORE_SHARE; score++)
            table_estimate(page, table, time_score(variant, score), STYLE_PERCENT);
        if (has.counters.count)
            table_estimate(page, table, standing_worst_share(scenario, variant, has.counters),
                           STYLE_PERCENT);
    }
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
    struct block *table = page_table(page, "Share error against probe and in the counters",
                                     "<variant;time vs probe|%");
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
        table_estimate(page, table, result_score(variant, SCOPE_VS_PROBE, TIME_METRIC, SCORE_SHARE),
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
    struct block *table =
        page_table(page, "What ns per call hides",
                   pool_printf(page->pool, "<variant%s%s;maps|KiB;failed calls;recursion misses",
                               slowdown ? ";slowdown|%;slowdown|ns/switch" : "",
                               histogram ? ";p50|ns;p99|ns" : ""));
    table->detail = !slowdown && !histogram && !failures;
    table->footnote =
        slowdown
            ? "Slowdown: of the workload itself, with statistics off, against nothing attached."
            : NULL;
    EACH(variant, scenario->variants) {
        if (isnan(variant->map_bytes) && !slowdown && !histogram)
            continue;
        table_text(page, table, variant->name);
        if (slowdown) {
            table_estimate(page, table, variant->slowdown.fraction, STYLE_PERCENT);
            table_estimate(page, table, variant->slowdown.ns_per_switch, STYLE_COUNT);
        }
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
        add_overview(page, result, scenario);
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
