/* Cost and error against the sample rate, and which of a sweep's rates the rest of a report shows.
 */
#include "report/sections.h"

#include "base/text.h"

#include <string.h>

/* From this many rates on, a program is drawn as a curve. */
#define LEAST_CURVE_RATES 6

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
    if (!(variant->rate > 0) || swept <= room + 1 || swept < LEAST_CURVE_RATES || position == 0)
        return true;
    /* Evenly spaced, from the first to the last. */
    return position * (room - 1) / (swept - 1) != (position - 1) * (room - 1) / (swept - 1);
}

static bool same_program(const struct variant_result *left, const struct variant_result *right)
{
    return left->sha256 ? text_equal(left->sha256, right->sha256)
                        : text_equal(left->origin, right->origin);
}

static size_t rates_of(const struct scenario_result *scenario, const struct variant_result *variant)
{
    size_t count = 0;
    EACH(other, scenario->variants)
        count += other->rate > 0 && same_program(other, variant);
    return count;
}

static bool is_on_curve(const struct scenario_result *scenario,
                        const struct variant_result *variant)
{
    return variant->rate > 0 && rates_of(scenario, variant) >= LEAST_CURVE_RATES;
}

/* The name of the first of its rates, with N for the number. */
static const char *curve_name(struct pool *pool, const char *name)
{
    size_t length = strlen(name);
    while (length && strchr("0123456789", name[length - 1]))
        length--;
    return pool_printf(pool, "%.*sN", (int)length, name);
}

typedef struct estimate figure_of_variant(const struct variant_result *variant);

static void join_rates(struct page *page, struct plot *plot, const struct scenario_result *scenario,
                       const struct variant_result *first, figure_of_variant *figure_of)
{
    bool is_curve = rates_of(scenario, first) >= LEAST_CURVE_RATES;
    struct series *line = NULL;
    EACH(variant, scenario->variants) {
        if (!same_program(variant, first) || (is_curve && !(variant->rate > 0)))
            continue;
        if (!line && is_curve) {
            line = page_variant_series(page, plot, variant->name, SERIES_BAND);
            line->name = curve_name(page->pool, variant->name);
            plot->caption =
                "A curve joins the rates of one program. Its band is their 95% intervals.";
        }
        line = line ? line : plot_series(plot, NULL, COLOUR_GREY, SERIES_GUIDE);
        plot_estimate(plot, line, EXACTLY(variant->rate),
                      is_curve ? figure_of(variant) : EXACTLY(figure_of(variant).value));
    }
    if (line)
        series_sort(line);
}

static void add_against_rate(struct page *page, const struct scenario_result *scenario,
                             struct plot *plot, figure_of_variant *figure_of)
{
    plot->caption = "A dashed line joins the rates of one program.";
    EACH(variant, scenario->variants) {
        const struct variant_result *first = scenario->variants.items;
        while (first < variant && !same_program(first, variant))
            first++;
        if (first == variant)
            join_rates(page, plot, scenario, first, figure_of);
    }
    EACH(variant, scenario->variants)
        if (!isnan(variant->rate) && !is_on_curve(scenario, variant))
            plot_estimate(plot, page_variant_series(page, plot, variant->name, SERIES_POINTS),
                          EXACTLY(variant->rate), figure_of(variant));
}

static struct estimate cost_per_call(const struct variant_result *variant)
{
    return variant->cost.ns_per_call;
}

static struct estimate share_percent(const struct variant_result *variant)
{
    return estimate_times(time_score(variant, SCORE_SHARE), 100);
}

void add_rate_plots(struct page *page, const struct scenario_result *scenario)
{
    const struct axis rate = LOG_AXIS("sample rate (switches skipped)");
    bool has_rates = false;
    EACH(variant, scenario->variants)
        has_rates = has_rates || variant->rate > 0;
    if (!has_rates)
        return;
    add_against_rate(page, scenario,
                     page_plot(page, "cost-by-rate", "Cost against sample rate", rate,
                               AXIS("cost (ns per call)")),
                     cost_per_call);
    add_against_rate(page, scenario,
                     page_plot(page, "error-by-rate", "Error against sample rate", rate,
                               AXIS("share error in time (%)")),
                     share_percent);
}
