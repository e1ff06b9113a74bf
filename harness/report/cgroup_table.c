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

void add_cgroup_table(struct page *page, const struct scenario_result *scenario)
{
    struct block *table = page_table(page, "True and billed time by cgroup",
                                     "<variant;<cgroup;true|ms;billed|ms, scaled;true|% of "
                                     "all;billed|% of all;over-billed|points");
    table->footnote = "Over all rounds, so errors that change sign from round to round cancel "
                      "here, as they do not in share. "
                      "Energy follows the percentages. A variant's cgroups are listed by their "
                      "error in ms, up to twelve; the CSV has all.";
    EACH(variant, scenario->variants) {
        struct sums whole = {0};
        if (!is_singled_out(scenario, variant))
            continue;
        sums_list all =
            sums_of(page->pool, scenario, (size_t)(variant - scenario->variants.items), &whole);
        for (size_t i = 0; i < all.count && i < MOST_CGROUPS; i++) {
            double true_part = all.items[i].true_ns / whole.true_ns;
            double billed_part = all.items[i].billed_ns / whole.billed_ns;
            table_text(page, table, i ? "" : variant->name);
            table_text(page, table, all.items[i].name);
            table_number(page, table, all.items[i].true_ns / result_phases(scenario),
                         STYLE_MILLISECONDS);
            table_number(page, table, all.items[i].billed_ns / result_phases(scenario),
                         STYLE_MILLISECONDS);
            table_number(page, table, true_part, STYLE_PERCENT);
            table_number(page, table, billed_part, STYLE_PERCENT);
            table_number(page, table, billed_part - true_part, STYLE_PERCENT);
        }
    }
}
