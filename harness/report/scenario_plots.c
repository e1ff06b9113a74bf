/* A scenario's plots. One that would have no points is not rendered. */
#include "report/sections.h"

#include "analysis/standing.h"
#include "base/text.h"
#include "buckets.h"

#include <sys/param.h>

/* For all variants together, so that a page stays small. */
#define SCATTER_POINTS 1200
#define SERIES_POINT_LIMIT 200

struct estimate estimate_times(struct estimate estimate, double factor)
{
    return (struct estimate){
        estimate.value * factor, estimate.low * factor, estimate.high * factor, {0}};
}

static const char *frontier_label(struct pool *pool, const struct standing *standing)
{
    const struct variant_result *variant = standing->variant;
    return pool_printf(pool, "%s%s%s", variant->name, variant->cost.lower_bound ? "†" : "",
                       standing->breadth == BREADTH_TIME ? " (time only)" : "");
}

/* Its worst share, with the interval of the metric that has it. */
static struct estimate worst_share(const struct question *question, const struct standing *standing)
{
    struct error_plan plan = error_plan(question, question->scenario, standing->variant);
    for (size_t i = 0; i < plan.count; i++)
        if (plan.checks[i].evidence.value == standing->worst_share)
            return plan.checks[i].evidence;
    return NO_ESTIMATE;
}

static void add_frontier(struct page *page, const struct result *result,
                         const struct scenario_result *scenario)
{
    struct question question = question_of(result, scenario);
    standing_list standings = standings_for(page->pool, &question);
    const char *by = question.by;
    const char *judged = !text_equal(by, BY_ALL)
                             ? pool_printf(page->pool, "share error in %s (%%)", by)
                             : "worst share error, time or counter (%)";
    struct plot *plot = page_plot(page, "frontier", "Cost against error",
                                  LOG_AXIS("cost (% of the machine's CPU)"), LOG_AXIS(judged));
    struct series *frontier = plot_series(plot, "frontier", COLOUR_BLACK, SERIES_GUIDE);
    text_list on_frontier = {0};
    text_list missing = {0};
    bool has_bound = false;
    EACH(standing, standings) {
        has_bound = has_bound || standing->variant->cost.lower_bound;
        if (standing->on_frontier)
            PUSH(page->pool, on_frontier, standing->variant->name);
        /* The line joins only those that are judged alike. */
        if (standing->on_frontier && standing->breadth == BREADTH_ALL && !standing->cost_stopped_by)
            plot_point(plot, frontier, 100 * standing->likely_cpu_fraction,
                       100 * standing->worst_share);
    }
    series_sort(frontier);
    EACH(standing, standings) {
        const struct variant_result *variant = standing->variant;
        bool is_named = is_singled_out(scenario, variant);
        struct series *series = is_named
                                    ? page_variant_series(page, plot, variant->name, SERIES_POINTS)
                                    : plot_series(plot, NULL, COLOUR_GREY, SERIES_DOTS);
        series->name = is_named ? frontier_label(page->pool, standing) : NULL;
        if (!plot_estimate(plot, series, estimate_times(standing_cost(variant), 100),
                           estimate_times(worst_share(&question, standing), 100)))
            PUSH(page->pool, missing, variant->name);
    }
    plot->caption = pool_printf(
        page->pool, "Lower left is better; bars are 95%% intervals. On the frontier: %s.%s%s",
        on_frontier.count ? text_join(page->pool, on_frontier, ", ") : "none",
        has_bound ? " † The kernel's statistics miss part of its cost, so it stands where its "
                    "slowdown puts it, if that was measured."
                  : "",
        missing.count ? pool_printf(page->pool, " Without both figures: %s.",
                                    text_join(page->pool, missing, ", "))
                      : "");
}

/* An even sample of the processes by rank, so the smallest and the largest are both in it. */
static void thin_out(struct series *series, size_t limit)
{
    size_t count = series->points.count;
    if (count <= limit)
        return;
    series_sort(series);
    for (size_t i = 0; i < limit; i++)
        series->points.items[i] = series->points.items[i * (count - 1) / (limit - 1)];
    series->points.count = limit;
}

static void add_scatter(struct page *page, const struct scenario_result *scenario)
{
    struct plot *plot =
        page_plot(page, "processes", "Attributed against true time, by process",
                  LOG_AXIS("true CPU time (ms)"), LOG_AXIS("attributed, scaled up (ms)"));
    size_t limit = MAX(SCATTER_POINTS / MAX(MIN(scenario->variants.count, PALETTE_SIZE), 1), 10);
    double least_ms = INFINITY;
    double most_ms = 0;
    plot->caption =
        "On the dashed line the attribution is right. Processes that were missed lie at 0.";
    for (size_t index = 0; index < scenario->variants.count; index++) {
        const struct variant_result *variant = &scenario->variants.items[index];
        if (!is_singled_out(scenario, variant))
            continue;
        struct series *series = page_variant_series(page, plot, variant->name, SERIES_DOTS);
        size_t stride = 1 + scenario->processes.count / (20 * limit);
        for (size_t i = 0; i < scenario->processes.count; i++) {
            const struct process_row *row = &scenario->processes.items[i];
            double true_ms = row->truth.of[0] / 1e6;
            /* A row that widens the range is kept whatever its turn. */
            bool extreme = true_ms > 0 && (true_ms <= least_ms || true_ms >= most_ms);
            least_ms = true_ms > 0 ? fmin(least_ms, true_ms) : least_ms;
            most_ms = fmax(most_ms, true_ms);
            if (extreme || i % stride == 0)
                plot_point(plot, series, true_ms,
                           row->attributed.items[index].of[0] * variant->scale / 1e6);
        }
        if (series->points.count > limit)
            plot->caption = "A sample of the processes. On the dashed line the attribution is "
                            "right; those missed lie at 0.";
        thin_out(series, limit);
    }
    struct series *diagonal = plot_series(plot, NULL, COLOUR_BLACK, SERIES_GUIDE);
    plot_point(plot, diagonal, least_ms, least_ms);
    plot_point(plot, diagonal, most_ms, most_ms);
}

/* `variant` is SIZE_MAX for truth. */
static void add_steps(struct plot *plot, struct series *series, const struct round_result *round,
                      size_t variant, double scale)
{
    size_t merged = 1 + round->load.count / SERIES_POINT_LIMIT;
    double start_ns = 0;
    double used_ns = 0;
    for (size_t i = 0; i < round->load.count; i++) {
        const struct load_point *point = &round->load.items[i];
        used_ns +=
            variant == SIZE_MAX ? point->true_ns : point->attributed_ns.items[variant] * scale;
        if ((i + 1) % merged && i + 1 < round->load.count)
            continue;
        plot_point(plot, series, start_ns / 1e9, used_ns / (point->end_ns - start_ns));
        plot_point(plot, series, point->end_ns / 1e9, used_ns / (point->end_ns - start_ns));
        start_ns = point->end_ns;
        used_ns = 0;
    }
}

/* Rounds are laid end to end while they are too short to show a shape, as far as they go. */
static struct round_result joined_rounds(struct pool *pool, const struct scenario_result *scenario)
{
    enum { ENOUGH_INTERVALS = 6 };
    struct round_result joined = {0};
    EACH(round, scenario->rounds) {
        if (result_repeats_round(scenario, round->round))
            continue;
        double offset_ns = joined.load.count ? joined.load.items[joined.load.count - 1].end_ns : 0;
        EACH(point, round->load)
            PUSH(pool, joined.load,
                 (struct load_point){offset_ns + point->end_ns, point->true_ns,
                                     point->attributed_ns});
        bool all_shown = true;
        for (size_t index = 0; index < scenario->variants.count; index++) {
            bool shown = !scenario->variants.items[index].errors[SCOPE_PROCESS].count;
            EACH(point, joined.load)
                shown = shown || !isnan(point->attributed_ns.items[index]);
            all_shown = all_shown && shown;
        }
        if (all_shown && joined.load.count >= ENOUGH_INTERVALS)
            break;
    }
    return joined;
}

static void add_load(struct page *page, const struct scenario_result *scenario)
{
    struct plot *plot =
        page_plot(page, "load", "True and attributed load over time",
                  AXIS("time (s), rounds end to end"), AXIS("the workload's load (CPUs)"));
    struct round_result rounds = joined_rounds(page->pool, scenario);
    plot->caption =
        "A step for each drain of the maps. Samplers are scaled up, unless they are agents.";
    for (size_t index = 0; index < scenario->variants.count; index++) {
        const struct variant_result *variant = &scenario->variants.items[index];
        if (is_singled_out(scenario, variant))
            add_steps(plot, page_variant_series(page, plot, variant->name, SERIES_LINE), &rounds,
                      index, variant->scale);
    }
    add_steps(plot, plot_series(plot, "truth", COLOUR_BLACK, SERIES_GUIDE), &rounds, SIZE_MAX, 1);
    /* A sampler that takes stale start times for slices can be out by orders of magnitude. */
    EACH(series, plot->series)
        EACH(point, series->points)
            plot->y.logarithmic = plot->y.logarithmic || point->y.value > 4 * scenario->cpus;
}

static void add_blocks(struct page *page, const struct scenario_result *scenario)
{
    struct plot *plot =
        page_plot(page, "rounds", "Cost in each block",
                  (struct axis){.label = "block", .whole = true}, AXIS("cost (ns per call)"));
    plot->caption = "Scatter is noise; movement that the variants share is drift.";
    EACH(variant, scenario->variants) {
        if (!is_singled_out(scenario, variant))
            continue;
        struct series *series = page_variant_series(page, plot, variant->name, SERIES_LINE_POINTS);
        EACH(slot, scenario->slots)
            if (text_equal(slot->variant, variant->name))
                plot_point(plot, series, (double)slot->block + 1,
                           slot->run_time_ns / slot->run_count);
        thin_out(series, SERIES_POINT_LIMIT);
    }
}

void add_log2_series(struct plot *plot, struct series *series, number_list counts)
{
    double total = 0;
    size_t first = counts.count;
    size_t last = 0;
    for (size_t bucket = 0; bucket < counts.count; bucket++) {
        total += counts.items[bucket];
        first = counts.items[bucket] > 0 ? MIN(first, bucket) : first;
        last = counts.items[bucket] > 0 ? bucket : last;
    }
    for (size_t bucket = first; bucket <= last && total > 0; bucket++) {
        if (bucket == first)
            plot_point(plot, series, ldexp(1, (int)bucket), 0);
        plot_point(plot, series, ldexp(1, (int)bucket), 100 * counts.items[bucket] / total);
        plot_point(plot, series, ldexp(2, (int)bucket), 100 * counts.items[bucket] / total);
        if (bucket == last)
            plot_point(plot, series, ldexp(2, (int)bucket), 0);
    }
}

static void add_histograms(struct page *page, const struct scenario_result *scenario)
{
    struct plot *plot = page_plot(page, "calls", "Time of each call",
                                  LOG_AXIS("time per call (ns)"), AXIS("calls (%)"));
    plot->caption = "All CPUs together. The timing itself is included, as empty shows.";
    EACH(variant, scenario->variants) {
        double counts[LOG2_BUCKETS] = {0};
        if (!is_singled_out(scenario, variant))
            continue;
        EACH(cpu, variant->histogram.cpus)
            for (size_t bucket = 0; bucket < MIN(cpu->log2_counts.count, LOG2_BUCKETS); bucket++)
                counts[bucket] += cpu->log2_counts.items[bucket];
        add_log2_series(plot, page_variant_series(page, plot, variant->name, SERIES_LINE),
                        (number_list){counts, LOG2_BUCKETS, 0});
    }
    plot = page_plot(page, "slices", "Slice lengths", LOG_AXIS("slice length (ns)"),
                     AXIS("the workload's slices (%)"));
    add_log2_series(plot, plot_series(plot, NULL, COLOUR_BLACK, SERIES_LINE),
                    scenario->timeline.slice_log2_counts);
}

static void add_windows(struct page *page, const struct scenario_result *scenario)
{
    struct plot *plot = page_plot(page, "windows", "Error against the length of the window",
                                  LOG_AXIS("window (s)"), AXIS("share error in time (%)"));
    EACH(variant, scenario->variants) {
        if (!is_singled_out(scenario, variant))
            continue;
        struct series *series = page_variant_series(page, plot, variant->name, SERIES_LINE_POINTS);
        for (size_t i = 0; variant->windows.count > 1 && i < variant->windows.count; i++)
            plot_point(plot, series, variant->windows.items[i].window_ns / 1e9,
                       100 * variant->windows.items[i].share.value);
    }
}

void add_scenario_plots(struct page *page, const struct result *result,
                        const struct scenario_result *scenario)
{
    if (!result->gate.verdict)
        add_frontier(page, result, scenario);
    add_scatter(page, scenario);
    add_rate_plots(page, scenario);
    add_load(page, scenario);
    add_blocks(page, scenario);
    add_histograms(page, scenario);
    add_windows(page, scenario);
}
