/* The few processes worth a row: the worst attributed, and the largest. */
#include "report/sections.h"

#include "base/leaders.h"
#include "base/text.h"

#define WORST_FOR_EACH_VARIANT 2

static void add_identity(struct page *page, struct block *table, const struct process_row *row)
{
    table_text(page, table, row->comm);
    table_number(page, table, (double)row->pid, STYLE_COUNT);
    table_number(page, table, (double)row->round + 1, STYLE_COUNT);
}

static void add_worst(struct page *page, const struct scenario_result *scenario)
{
    struct block *table =
        page_table(page, "Worst-attributed processes",
                   "<variant;<process;pid;round;true|ms;attributed|ms, scaled;error|%");
    for (size_t index = 0; index < scenario->variants.count; index++) {
        const struct variant_result *variant = &scenario->variants.items[index];
        struct leaders worst = {0};
        if (!is_singled_out(scenario, variant))
            continue;
        EACH(row, scenario->processes)
            leaders_offer(
                &worst, WORST_FOR_EACH_VARIANT, row,
                fabs(row->attributed.items[index].of[0] * variant->scale - row->truth.of[0]));
        for (size_t i = 0; i < worst.count; i++) {
            const struct process_row *row = worst.items[i];
            double true_ns = row->truth.of[0];
            double attributed_ns = row->attributed.items[index].of[0] * variant->scale;
            table_text(page, table, variant->name);
            add_identity(page, table, row);
            table_number(page, table, true_ns, STYLE_MILLISECONDS);
            table_number(page, table, attributed_ns, STYLE_MILLISECONDS);
            table_number(page, table, attributed_ns / true_ns - 1, STYLE_PERCENT);
        }
    }
}

static void add_largest(struct page *page, const struct scenario_result *scenario, size_t by_metric)
{
    struct block *table = page_table(page,
                                     pool_printf(page->pool, "Processes that take the most %s",
                                                 scenario->metrics.items[by_metric]),
                                     "<process;pid;round;time|ms");
    struct leaders largest = {0};
    table->detail = !scenario->timeline.source;
    for (size_t metric = 1; metric < scenario->metrics.count; metric++)
        table_column(page, table, scenario->metrics.items[metric], NULL);
    EACH(row, scenario->processes)
        if (!result_repeats_round(scenario, row->round))
            leaders_offer(&largest, LEADERS_MOST, row, row->truth.of[by_metric]);
    for (size_t i = 0; i < largest.count; i++) {
        const struct process_row *row = largest.items[i];
        add_identity(page, table, row);
        for (size_t metric = 0; metric < scenario->metrics.count; metric++)
            table_number(page, table, row->truth.of[metric],
                         metric ? STYLE_COUNT : STYLE_MILLISECONDS);
    }
}

void add_process_tables(struct page *page, const struct scenario_result *scenario)
{
    add_worst(page, scenario);
    for (size_t metric = 0; metric < scenario->metrics.count; metric++)
        if (metric == 0 || text_equal(scenario->metrics.items[metric], "cycles"))
            add_largest(page, scenario, metric);
}
