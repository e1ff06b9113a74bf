/* One host over time, as plots and tables. */
#include "report/history.h"

#include "base/text.h"
#include "fleet/series.h"
#include "report/sections.h"

#include <sys/param.h>
#include <time.h>

#define DATE_TICKS 3
#define COST_ROWS 30
#define MOST_STEP_PLOTS 12

struct trend {
    struct page *page;
    const struct host_verdict *verdict;
    const struct night *nights;
};

static double day_of(const struct trend *trend, size_t night)
{
    return (trend->nights[night].time_s - trend->nights[0].time_s) / DAY_S;
}

static struct axis time_axis(const struct trend *trend)
{
    double days = day_of(trend, trend->verdict->nights - 1);
    struct axis axis = {.label = "started (UTC)", .whole = true};
    for (size_t tick = 0; tick < DATE_TICKS; tick++) {
        /* The last label would run off the plot if it stood at the very end. */
        double day = 0.9 * days * (double)tick / (DATE_TICKS - 1);
        time_t time = (time_t)(trend->nights[0].time_s + day * DAY_S);
        struct tm parts;
        char label[32];
        strftime(label, sizeof label, days > 3 ? "%Y-%m-%d" : "%m-%d %H:%M",
                 gmtime_r(&time, &parts));
        PUSH(trend->page->pool, axis.ticks,
             (struct tick){day, pool_strdup(trend->page->pool, label)});
    }
    return axis;
}

static double factor_of(const struct figure *figure)
{
    return figure->unit == UNIT_FRACTION ? 100 : 1;
}

static struct estimate estimate_of(const struct track_point *point)
{
    return (struct estimate){.value = point->value, .low = point->low, .high = point->high};
}

static void add_band(const struct trend *trend, struct plot *plot, const struct track *track)
{
    struct series *series = page_variant_series(trend->page, plot, track->variant, SERIES_BAND);
    EACH(point, track->points)
        if (point->night < trend->verdict->nights)
            plot_estimate(plot, series, EXACTLY(day_of(trend, point->night)),
                          estimate_times(estimate_of(point), factor_of(track->figure)));
}

/* A broken line between the last night before each of the scenario's steps and the first after. */
static void mark_steps(const struct trend *trend, struct plot *plot, const char *scenario,
                       const struct step *only)
{
    double top = 0;
    EACH(series, plot->series)
        EACH(point, series->points)
            top = fmax(top, point->y.value);
    bool is_named = false;
    EACH(step, trend->verdict->steps) {
        if (only ? step != only : !text_equal(step->track->scenario, scenario))
            continue;
        double day = (day_of(trend, step->night - 1) + day_of(trend, step->night)) / 2;
        struct series *mark =
            plot_series(plot, is_named ? NULL : "step", COLOUR_BLACK, SERIES_GUIDE);
        plot_point(plot, mark, day, 0);
        plot_point(plot, mark, day, top);
        is_named = true;
    }
}

static void add_step_plot(const struct trend *trend, const struct step *step)
{
    SCOPED_POOL(scope);
    struct pool *pool = trend->page->pool;
    const struct fleet_host *host = trend->verdict->host;
    struct judged_series series = series_of(scope, host, step->track, trend->verdict->nights);
    struct track corrected = *step->track;
    corrected.points.items = series.corrected.items;
    corrected.points.count = series.corrected.count;

    const struct figure *figure = corrected.figure;
    const char *title =
        pool_printf(pool, "%s, %.10s: %s of %s", corrected.scenario,
                    trend->nights[step->night].started, corrected.name, corrected.variant);
    const char *unit = figure->unit == UNIT_FRACTION ? "%" : unit_names[figure->unit];
    struct plot *plot = page_plot(trend->page, "step", title, time_axis(trend),
                                  AXIS(pool_printf(pool, "%s (%s)", figure->name, unit)));
    if (step->against)
        plot->caption = pool_printf(pool, "Corrected for the host's drift, by %s.", step->against);
    add_band(trend, plot, &corrected);
    mark_steps(trend, plot, NULL, step);
}

static void add_scenario_plot(const struct trend *trend, const char *scenario, text_list variants,
                              enum figure_id id)
{
    static const char *const words[FIGURE_COUNT][2] = {
        [FIGURE_COST_VS_PROBE] = {"cost against probe", "cost (× probe's)"},
        [FIGURE_NS_PER_CALL] = {"cost", "cost (ns per call)"},
        [FIGURE_SHARE] = {"error", "share error in time (%)"},
    };
    struct plot *plot =
        page_plot(trend->page, "trend",
                  pool_printf(trend->page->pool, "%s: %s over time", scenario, words[id][0]),
                  time_axis(trend), AXIS(words[id][1]));
    plot->caption = id == FIGURE_NS_PER_CALL
                        ? "This drifts with the host. Bands are each night's 95% interval."
                        : NULL;
    EACH(variant, variants) {
        const struct track *track = fleet_track(trend->verdict->host, scenario, *variant, id);
        if (track)
            add_band(trend, plot, track);
    }
    mark_steps(trend, plot, scenario, NULL);
}

static const struct track_point *point_on(const struct track *track, size_t night)
{
    for (size_t at = track ? track->points.count : 0;
         at > 0 && track->points.items[at - 1].night >= night; at--)
        if (track->points.items[at - 1].night == night)
            return &track->points.items[at - 1];
    return NULL;
}

static void add_cost_table(const struct trend *trend, const char *scenario, text_list variants)
{
    struct page *page = trend->page;
    size_t nights = trend->verdict->nights;
    struct block *table =
        page_table(page, pool_printf(page->pool, "%s: latest costs", scenario), "<started");
    table->detail = true;
    table->footnote = "Runs differ by more than their intervals show, as a host drifts.";
    EACH(variant, variants)
        table_column(page, table, *variant, "ns/call");
    for (size_t night = nights - MIN(nights, COST_ROWS); night < nights; night++) {
        size_t cells = table->cells.count;
        bool has_any = false;
        table_text(page, table, trend->nights[night].started);
        EACH(variant, variants) {
            const struct track_point *point = point_on(
                fleet_track(trend->verdict->host, scenario, *variant, FIGURE_NS_PER_CALL), night);
            table_estimate(page, table, point ? estimate_of(point) : NO_ESTIMATE, STYLE_PLAIN);
            has_any = has_any || point;
        }
        table->cells.count = has_any ? table->cells.count : cells;
    }
}

static void add_scenario(const struct trend *trend, const char *scenario)
{
    text_list variants = {0};
    EACH(track, trend->verdict->host->tracks)
        if (text_equal(track->scenario, scenario))
            text_list_add_new(trend->page->pool, &variants, track->variant);
    if (trend->page->with_plots) {
        add_scenario_plot(trend, scenario, variants, FIGURE_COST_VS_PROBE);
        add_scenario_plot(trend, scenario, variants, FIGURE_NS_PER_CALL);
        add_scenario_plot(trend, scenario, variants, FIGURE_SHARE);
    }
    add_cost_table(trend, scenario, variants);
}

static void add_nights_table(const struct trend *trend, bool links)
{
    struct page *page = trend->page;
    size_t nights = trend->verdict->nights;
    struct block *table =
        page_table(page, "Results, the latest first", "<started;<revision;<kernel;<note");
    for (size_t at = nights; at > (links ? 0 : nights - MIN(nights, COST_ROWS)); at--) {
        const struct night *night = &trend->nights[at - 1];
        struct cell note = {.text = !night->complete ? "incomplete"
                                    : night->verdict ? verdict_names[night->verdict]
                                                     : ""};
        EACH(step, trend->verdict->steps)
            if (step->night == at - 1 && note.tone != TONE_REGRESSION)
                note =
                    (struct cell){.text = "step",
                                  .tone = step->state == STEP_ALARM ? TONE_REGRESSION : TONE_PLAIN};
        table_link(page, table, night->started,
                   links ? site_night_file(page->pool, night->identity) : NULL);
        table_text(page, table, night->revision);
        table_text(page, table, night->kernel);
        PUSH(page->pool, table->cells, note);
    }
}

void trend_add(struct page *page, const struct host_verdict *verdict, bool links)
{
    const struct trend trend = {page, verdict, verdict->host->nights.items};
    history_add_steps(page, verdict, 1, false);
    for (size_t i = 0; page->with_plots && i < MIN(verdict->steps.count, MOST_STEP_PLOTS); i++)
        add_step_plot(&trend, &verdict->steps.items[i]);

    text_list scenarios = {0};
    EACH(track, verdict->host->tracks)
        text_list_add_new(page->pool, &scenarios, track->scenario);
    EACH(scenario, scenarios)
        add_scenario(&trend, *scenario);
    add_nights_table(&trend, links);
}
