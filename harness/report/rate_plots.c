/* Cost and error against the sample rate, and which of a sweep's rates the rest of a report shows.
 */
#include "report/sections.h"

#include "base/text.h"

#include <string.h>

/* With fewer rates than this, all are shown. */
#define LEAST_THINNED_RATES 6

bool is_singled_out(const struct scenario_result *scenario, const struct variant_result *variant)
{
    size_t swept = 0;
    size_t position = 0;
    EACH(other, scenario->variants) {
        swept += other->rate > 0;
        position += other->rate > 0 && other < variant;
    }
    size_t others = scenario->variants.count - swept;
    size_t room = others + 3 < PALETTE_SIZE ? PALETTE_SIZE - others : 3;
    if (!(variant->rate > 0) || swept <= room + 1 || swept < LEAST_THINNED_RATES || position == 0)
        return true;
    /* Evenly spaced, from the first to the last. */
    return position * (room - 1) / (swept - 1) != (position - 1) * (room - 1) / (swept - 1);
}

/* The switches that it skips for each that it records; NAN if it has no such setting. */
static double rate_of(const struct variant_result *variant)
{
    bool is_one_in_n = variant->scale > 1 && text_equal(variant->kind, "own");
    return isnan(variant->rate) && is_one_in_n ? variant->scale - 1 : variant->rate;
}

/* Its name with N for its rate, which variants that differ only in that share. */
static const char *method_of(struct pool *pool, const struct variant_result *variant)
{
    const char *name = variant->name;
    size_t length = strlen(name);
    while (length && strchr("0123456789", name[length - 1]))
        length--;
    if (text_equal(name, "probe"))
        return "sampled:N";
    return length && name[length] && strchr(":=", name[length - 1])
               ? pool_printf(pool, "%.*sN", (int)length, name)
               : name;
}

typedef struct estimate figure_of_variant(const struct variant_result *variant);

static void add_method(struct page *page, struct plot *plot, const struct scenario_result *scenario,
                       const struct variant_result *first, int colour, figure_of_variant *figure_of)
{
    const char *method = method_of(page->pool, first);
    struct series *line = plot_series(plot, first->name, colour, SERIES_BAND);
    EACH(variant, scenario->variants)
        if (text_equal(method_of(page->pool, variant), method))
            plot_estimate(plot, line, EXACTLY(rate_of(variant)), figure_of(variant));

    series_sort(line);
    if (line->points.count > 1)
        line->name = method;
    else
        line->style = SERIES_POINTS;
}

static void add_against_rate(struct page *page, const struct scenario_result *scenario,
                             struct plot *plot, figure_of_variant *figure_of)
{
    text_list methods = {0};
    plot->caption = "A line joins the rates of one method. Any band is their 95% intervals.";
    plot->is_for_paper = true;
    EACH(variant, scenario->variants) {
        size_t known = methods.count;
        if (!isnan(rate_of(variant)) &&
            text_list_add_new(page->pool, &methods, method_of(page->pool, variant)) == known)
            add_method(page, plot, scenario, variant, (int)known, figure_of);
    }
}

static struct estimate instructions(const struct variant_result *variant)
{
    return EXACTLY(variant->work.instructions);
}

static struct estimate moved_lines(const struct variant_result *variant)
{
    return EXACTLY(variant->work.moved_lines);
}

static struct estimate cost_per_call(const struct variant_result *variant)
{
    return variant->cost.ns_per_call;
}

static struct estimate share_percent(const struct variant_result *variant)
{
    return estimate_times(time_score(variant, SCORE_SHARE), 100);
}

static const struct {
    const char *name;
    const char *title;
    const char *axis;
    figure_of_variant *figure_of;
} plots[] = {
    {"cost-by-rate", "Cost against sample rate", "cost (ns per call)", cost_per_call},
    {"error-by-rate", "Error against sample rate", "share error in time (%)", share_percent},
    {"work-by-rate", "Work against sample rate", "instructions a switch", instructions},
    {"lines-by-rate", "Moved cache lines against sample rate", "moved lines a switch", moved_lines},
};

void add_rate_plots(struct page *page, const struct scenario_result *scenario)
{
    const struct axis rate = LOG_AXIS("sample rate (switches skipped)");
    bool has_rates = false;
    EACH(variant, scenario->variants)
        has_rates = has_rates || rate_of(variant) > 0;
    if (!has_rates)
        return;

    for (size_t i = 0; i < COUNT_OF(plots); i++) {
        struct plot *plot =
            page_plot(page, plots[i].name, plots[i].title, rate, AXIS(plots[i].axis));
        add_against_rate(page, scenario, plot, plots[i].figure_of);
    }
}
