/* The observers' tables and figures. */
#include "report/sections.h"

#include "base/leaders.h"
#include "buckets.h"

/* Observers are not variants, so they take colours from the far end of the palette. */
#define FIRST_COLOUR 6

void add_observer_plots(struct page *page, const struct scenario_result *scenario)
{
    const struct observers_result *observers = &scenario->observers;
    struct plot *plot =
        page_plot(page, "unclaimed", "Unclaimed idle", AXIS("time (s), rounds end to end"),
                  AXIS("the machine's CPUs (%)"));
    static const char *const names[] = {"sampled", "traced", "utilisation"};
    plot->caption = "CPUs left idle while threads wait on other CPUs.";
    for (int which = 0; which < 3; which++) {
        struct series *series =
            plot_series(plot, names[which], which == 2 ? COLOUR_GREY : FIRST_COLOUR + which,
                        SERIES_LINE_POINTS);
        EACH(point, observers->unclaimed.series)
            plot_point(plot, series, point->end_ns / 1e9,
                       100 * (double[]){point->sampled, point->traced, point->utilisation}[which]);
    }

    plot = page_plot(page, "frequency", "CPU frequency by source",
                     (struct axis){.label = "CPU", .whole = true}, AXIS("mean frequency (MHz)"));
    for (int source = 0; source < SOURCE_COUNT; source++) {
        struct series *series =
            plot_series(plot, source_names[source], FIRST_COLOUR + source, SERIES_POINTS);
        EACH(cpu, observers->frequency.cpus)
            plot_point(plot, series, (double)cpu->cpu, cpu->khz[source] / 1000);
    }

    plot = page_plot(page, "rstat", "Reading cgroup statistics", LOG_AXIS("duration (ns)"),
                     AXIS("events (%)"));
    add_log2_series(plot, plot_series(plot, "lock wait", FIRST_COLOUR, SERIES_LINE),
                    observers->rstat.wait_log2_counts);
    add_log2_series(plot, plot_series(plot, "lock hold", FIRST_COLOUR + 1, SERIES_LINE),
                    observers->rstat.hold_log2_counts);
    add_log2_series(plot, plot_series(plot, "flush", FIRST_COLOUR + 2, SERIES_LINE),
                    observers->rstat.flush_log2_counts);
}

static void add_common(struct page *page, const char *name, const struct observation *common)
{
    struct block *table = page_table(page, pool_printf(page->pool, "What observing %s cost", name),
                                     "<source;calls;cost|ns/call;CPU|%");
    EACH(cost, common->costs) {
        table_text(page, table, cost->source);
        table_number(page, table, cost->calls, STYLE_COUNT);
        table_number(page, table, cost->ns_per_call, STYLE_COUNT);
        table_number(page, table, cost->cpu_fraction, STYLE_PERCENT);
    }
    page_list(page, pool_printf(page->pool, "Missing from %s", name), common->missing);
}

static void add_unclaimed(struct page *page, const struct unclaimed_result *unclaimed)
{
    struct block *table =
        page_table(page, "Unclaimed idle", "sampled|%;traced|%;difference|points;utilisation|%");
    table_number(page, table, unclaimed->sampled, STYLE_PERCENT);
    table_number(page, table, unclaimed->traced, STYLE_PERCENT);
    table_number(page, table, unclaimed->difference, STYLE_PERCENT);
    table_number(page, table, unclaimed->utilisation, STYLE_PERCENT);
    add_common(page, "unclaimed", &unclaimed->common);
}

static void add_frequency(struct page *page, const struct frequency_result *frequency)
{
    struct block *table = page_table(
        page, "CPU frequency", "CPU;cycles|MHz;aperf|MHz;tracepoint|MHz;sysfs|MHz;disagreement|%");
    table->footnote = pool_printf(page->pool, "Base frequency (MHz): %s.",
                                  page_number(page->pool, frequency->base_khz / 1000, STYLE_COUNT));
    EACH(cpu, frequency->cpus) {
        table_number(page, table, (double)cpu->cpu, STYLE_COUNT);
        for (int source = 0; source < SOURCE_COUNT; source++)
            table_text(page, table,
                       isnan(cpu->khz[source])
                           ? "no data"
                           : page_number(page->pool, cpu->khz[source] / 1000, STYLE_COUNT));
        table_number(page, table, cpu->disagreement, STYLE_PERCENT);
    }

    struct leaders busiest = {0};
    EACH(process, frequency->processes)
        leaders_offer(&busiest, LEADERS_MOST, process, process->cycles);
    table = page_table(page, "Frequency by process", "<process;pid;cycles;frequency|MHz");
    for (size_t i = 0; i < busiest.count; i++) {
        const struct process_frequency *process = busiest.items[i];
        table_text(page, table, process->comm);
        table_number(page, table, (double)process->pid, STYLE_COUNT);
        table_number(page, table, process->cycles, STYLE_COUNT);
        table_number(page, table, process->khz / 1000, STYLE_COUNT);
    }
    add_common(page, "frequency", &frequency->common);
}

static void add_level(struct page *page, struct block *table, const char *name,
                      struct rstat_level level)
{
    table_text(page, table, name);
    table_number(page, table, level.locks, STYLE_COUNT);
    table_number(page, table, level.contended, STYLE_COUNT);
    table_number(page, table, level.yielded, STYLE_COUNT);
    table_number(page, table, level.flushes, STYLE_COUNT);
    table_number(page, table, level.flush_ns / level.flushes, STYLE_COUNT);
}

static void add_rstat_histograms(struct page *page, const struct rstat_result *rstat)
{
    const number_list histograms[] = {rstat->wait_log2_counts, rstat->hold_log2_counts,
                                      rstat->flush_log2_counts};
    struct block *table =
        page_table(page, "Lock and flush times", "from|ns;below|ns;waits;holds;flushes");
    for (size_t bucket = 0; bucket < LOG2_BUCKETS; bucket++) {
        double counts[COUNT_OF(histograms)];
        for (size_t i = 0; i < COUNT_OF(histograms); i++)
            counts[i] = bucket < histograms[i].count ? histograms[i].items[bucket] : NAN;
        if (!(counts[0] > 0 || counts[1] > 0 || counts[2] > 0))
            continue;
        table_number(page, table, bucket ? ldexp(1, (int)bucket) : 0, STYLE_COUNT);
        table_number(page, table, ldexp(2, (int)bucket), STYLE_COUNT);
        for (size_t i = 0; i < COUNT_OF(histograms); i++)
            table_number(page, table, counts[i], STYLE_COUNT);
    }
}

static void add_rstat_cost(struct page *page, const struct rstat_result *rstat,
                           const struct scenario_result *scenario)
{
    struct block *table = page_table(page, "Polling cgroups beside the switch programs",
                                     "<method;CPU time|ms per second");
    table->footnote =
        "Polling is the kernel's time in flushes and lock waits, without the reader's own.";
    table_text(page, table, "reading cgroup statistics");
    table_number(page, table, rstat->cpu_fraction * scenario->cpus * 1000, STYLE_PLAIN);
    EACH(variant, scenario->variants) {
        if (isnan(variant->cost.cpu_fraction.value))
            continue;
        table_text(page, table, variant->name);
        table_estimate(page, table,
                       estimate_times(variant->cost.cpu_fraction, scenario->cpus * 1000),
                       STYLE_PLAIN);
    }
}

static void add_rstat(struct page *page, const struct rstat_result *rstat,
                      const struct scenario_result *scenario)
{
    struct block *table = page_table(page, "Reading cgroup statistics",
                                     "<cgroup level;locks;contended;yielded;flushes;mean flush|ns");
    table->footnote = rstat->flush_function ? pool_printf(page->pool, "Flushes are calls of %s.",
                                                          rstat->flush_function)
                                            : NULL;
    EACH(level, rstat->levels)
        add_level(page, table, page_number(page->pool, (double)level->level, STYLE_COUNT), *level);
    add_level(page, table, "all",
              (struct rstat_level){0, rstat->locks, rstat->contended, rstat->yielded,
                                   rstat->flushes, rstat->flush_ns});
    add_rstat_histograms(page, rstat);
    if (scenario)
        add_rstat_cost(page, rstat, scenario);
    table = page_table(page, "Map errors in rstat", "<operation;<cause;count");
    EACH(failure, rstat->failures) {
        table_text(page, table, failure->operation);
        table_text(page, table, failure->cause);
        table_number(page, table, failure->count, STYLE_COUNT);
    }
    add_common(page, "rstat", &rstat->common);
}

void add_observer_tables(struct page *page, const struct observers_result *observers,
                         const struct scenario_result *scenario)
{
    if (!isnan(observers->unclaimed.common.wall_ns))
        add_unclaimed(page, &observers->unclaimed);
    if (!isnan(observers->frequency.common.wall_ns))
        add_frequency(page, &observers->frequency);
    if (!isnan(observers->rstat.common.wall_ns))
        add_rstat(page, &observers->rstat, scenario);
}

struct page *report_observations(struct pool *pool, const struct observers_result *observers)
{
    struct page *page = NEW(pool, struct page);
    page->pool = pool;
    add_observer_tables(page, observers, NULL);
    return page;
}
