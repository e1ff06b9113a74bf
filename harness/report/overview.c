/* A scenario's main table: cost and error, with a row for each variant. */
#include "report/sections.h"

#include "analysis/standing.h"
#include "base/text.h"

/* Which columns and marks the overview has. */
struct overview {
    bool all_columns;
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
                                   const struct scenario_result *scenario, bool brief)
{
    struct overview has = {.all_columns = !brief,
                           .over_base = result->gate.base,
                           .net = !brief && result_variant(scenario, "empty")};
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
        pool, "%s%s%s%s%s%s%s%sIntervals are 95%%.",
        has.cost ? "Cost: the switch program's. CPU: all its programs and readers, of the whole "
                   "machine. "
                 : "",
        has.net ? "Net: less empty's cost. " : "",
        has.error && has.all_columns ? "Coverage: CPU time seen, unscaled. Wape: error in each "
                                       "process's time, once scaled up. "
                                     : "",
        has.error ? "Share: the part of the energy billed to the wrong process. " : "",
        has.counters.count ? pool_printf(pool, "Counter share: the same in %s%s. ",
                                         has.counters.count > 1 ? "the worst of " : "",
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

static const char *headings_of(struct pool *pool, const struct result *result, struct overview has)
{
    const char *ratio = has.own_rate ? "cost|× own rate 0, or probe" : "cost|× probe";
    /* A result that does not say what its gate was by has the switch program's ratio. */
    const char *over_base_heading = result->gate.by ? "whole cost|× base" : "cost|× base";
    const char *costs =
        pool_printf(pool, ";%s;cost|ns/call%s;CPU|%%", has.over_base ? over_base_heading : ratio,
                    has.net ? ";net|ns/call" : "");
    return pool_printf(
        pool, "<variant%s%s%s%s%s", has.cost ? costs : "", has.work ? ";calls;counter reads" : "",
        has.error && has.all_columns ? ";coverage|%;wape|%" : "", has.error ? ";share error|%" : "",
        has.counters.count ? ";counter share|%" : "");
}

static void add_costs(struct page *page, struct block *table, struct overview has,
                      struct estimate ratio, const struct cost *cost)
{
    table_estimate(page, table, ratio, STYLE_PLAIN);
    table_estimate(page, table, cost->ns_per_call, STYLE_PLAIN);
    if (has.net)
        table_estimate(page, table, cost->net_ns_per_call, STYLE_COUNT);
    /* Its drift is that of the ns per call, whose interval shows it. */
    table_estimate(page, table,
                   has.all_columns ? cost->cpu_fraction : EXACTLY(cost->cpu_fraction.value),
                   STYLE_PERCENT);
}

struct block *add_overview(struct page *page, const struct result *result,
                           const struct scenario_result *scenario, bool brief)
{
    struct overview has = overview_of(page->pool, result, scenario, brief);
    struct block *table = page_table(
        page,
        result_is_emulated(result) ? "Cost (meaningless: emulated) and error" : "Cost and error",
        headings_of(page->pool, result, has));
    standing_list standings = standings_in(page->pool, scenario, result->recommendation.by);
    table->footnote = overview_footnote(page->pool, has);
    for (size_t i = 0; (has.cost || has.work || has.error) && i < standings.count; i++) {
        const struct variant_result *variant = standings.items[i].variant;
        table_text(page, table,
                   pool_printf(page->pool, "%s%s%s%s", variant->name,
                               has.frontier && standings.items[i].on_frontier ? " •" : "",
                               has.bounded && variant->cost.lower_bound ? " †" : "",
                               variant->agent.by_cgroup ? " ‡" : ""));
        if (has.cost)
            add_costs(page, table, has,
                      has.over_base ? over_base(&result->gate, scenario, variant)
                                    : variant->cost.cost_vs_probe,
                      &variant->cost);
        if (has.work) {
            table_number(page, table, variant->work.calls, STYLE_COUNT);
            table_number(page, table, variant->work.counter_reads, STYLE_COUNT);
        }
        for (int score = brief ? SCORE_SHARE : SCORE_COVERAGE; has.error && score <= SCORE_SHARE;
             score++)
            table_estimate(page, table, time_score(variant, score), STYLE_PERCENT);
        if (has.counters.count)
            table_estimate(page, table, standing_worst_share(scenario, variant, has.counters),
                           STYLE_PERCENT);
    }
    return table;
}
