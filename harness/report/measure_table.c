/* The workload's own figures under each variant, and under none. */
#include "report/sections.h"

#include "analysis/slowdown.h"

static bool has_readings(const struct variant_result *variant)
{
    return variant->measures.count && !isnan(variant->measures.items->with.value);
}

static void add_baseline(struct page *page, struct block *table, const struct variant_result *first)
{
    table_text(page, table, "(nothing attached)");
    EACH(measure, first->measures) {
        table_number(page, table, measure->without.value, STYLE_PLAIN);
        table_text(page, table, "");
    }
}

static void add_row(struct page *page, struct block *table, const struct variant_result *first,
                    const struct variant_result *variant)
{
    table_text(page, table, variant->name);
    EACH(measure, first->measures) {
        struct figure_owner owner = figure_owner_of(variant, measure->name);
        table_number(page, table, figure_value(&figures[FIGURE_MEASURE_WITH], owner).value,
                     STYLE_PLAIN);
        table_estimate(page, table, figure_value(&figures[FIGURE_MEASURE_WORSE], owner),
                       STYLE_PERCENT);
    }
}

void add_measure_table(struct page *page, const struct result *result,
                       const struct scenario_result *scenario, const char *prefix)
{
    const struct variant_result *first = NULL;
    EACH(variant, scenario->variants)
        if (!first && has_readings(variant))
            first = variant;
    if (!first)
        return;

    const char *caption =
        pool_printf(page->pool, "%sThe workload's own figures on %s%s", prefix, scenario->name,
                    result_is_emulated(result) ? " (meaningless: emulated)" : "");
    struct block *table = page_table(page, caption, "<variant");
    EACH(measure, first->measures) {
        table_column(page, table, measure->name, measure->unit);
        table_column(page, table, "worse", "%");
    }
    table->footnote = pool_printf(
        page->pool,
        "Means over paired runs; blocks: %zu. Worse: than with nothing attached.%s Intervals are "
        "95%%.",
        first->measures.items->with.samples.count,
        slowdown_met_zero(scenario, NULL) ? " A figure that was 0 in some run has no ratio." : "");

    add_baseline(page, table, first);
    EACH(variant, scenario->variants)
        if (has_readings(variant))
            add_row(page, table, first, variant);
}
