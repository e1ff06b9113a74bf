/* What each cgroup took, and what each variant billed it. */
#include "report/sections.h"

#include "base/index.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define MOST_CGROUPS 12

struct sums {
    const char *name;
    double true_ns;
    double billed_ns;
};

typedef LIST(struct sums) sums_list;

static int by_error_then_name(const void *left, const void *right)
{
    const struct sums *first = left;
    const struct sums *second = right;
    double gap =
        fabs(second->billed_ns - second->true_ns) - fabs(first->billed_ns - first->true_ns);
    return gap ? (gap > 0) - (gap < 0) : strcmp(first->name, second->name);
}

/* Over the rounds in which the variant was scored. */
static sums_list sums_of(struct pool *pool, const struct scenario_result *scenario, size_t variant,
                         struct sums *whole)
{
    struct index positions = {0};
    sums_list all = {0};
    EACH(row, scenario->cgroups) {
        double billed_ns =
            row->attributed.items[variant].of[0] * scenario->variants.items[variant].scale;
        const char *name = row->name ? row->name : BACKGROUND_NAME;
        uint64_t key = text_hash(0, name);
        if (isnan(billed_ns))
            continue;
        if (index_get(&positions, key, 0) == INDEX_NONE) {
            index_put(pool, &positions, key, 0, (uint32_t)all.count);
            ADD(pool, all)->name = name;
        }
        struct sums *sums = &all.items[index_get(&positions, key, 0)];
        sums->true_ns += row->truth.of[0];
        sums->billed_ns += billed_ns;
        whole->true_ns += row->truth.of[0];
        whole->billed_ns += billed_ns;
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_error_then_name);
    return all;
}

/* Beside those that are most wrong, it has every container. */
static struct block *add_table(struct page *page, const struct scenario_result *scenario,
                               const char *row_name, size_t most_wrong)
{
    struct block *table = page_table(
        page, pool_printf(page->pool, "True and billed time by %s", row_name),
        pool_printf(page->pool,
                    "<variant;<%s;true|ms;billed|ms, scaled;true|%% of all;billed|%% of all;"
                    "over-billed|points",
                    row_name));
    EACH(variant, scenario->variants) {
        struct sums whole = {0};
        const char *first_cell = variant->name;
        if (!is_singled_out(scenario, variant))
            continue;

        sums_list all =
            sums_of(page->pool, scenario, (size_t)(variant - scenario->variants.items), &whole);
        EACH(sums, all) {
            if ((size_t)(sums - all.items) >= most_wrong &&
                !text_list_has(scenario->containers, sums->name))
                continue;
            double true_part = sums->true_ns / whole.true_ns;
            double billed_part = sums->billed_ns / whole.billed_ns;
            table_text(page, table, first_cell);
            table_text(page, table, sums->name);
            table_number(page, table, sums->true_ns / result_phases(scenario), STYLE_MILLISECONDS);
            table_number(page, table, sums->billed_ns / result_phases(scenario),
                         STYLE_MILLISECONDS);
            table_number(page, table, true_part, STYLE_PERCENT);
            table_number(page, table, billed_part, STYLE_PERCENT);
            table_number(page, table, billed_part - true_part, STYLE_PERCENT);
            first_cell = "";
        }
    }
    return table;
}

void add_cgroup_table(struct page *page, const struct scenario_result *scenario)
{
    add_table(page, scenario, "cgroup", MOST_CGROUPS)->footnote =
        "Over all rounds, so errors that change sign from round to round cancel here, as they do "
        "not in share. Energy follows the percentages. A variant's cgroups are listed by their "
        "error in ms: twelve, and every container. The CSV has all.";
}

void add_container_table(struct page *page, const struct scenario_result *scenario)
{
    if (scenario->containers.count)
        add_table(page, scenario, "container", 0);
}
