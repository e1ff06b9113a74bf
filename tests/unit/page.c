#include "support.h"

#include "report/page.h"

static const char *margin_of(struct pool *pool, double value, double low, double high)
{
    struct page page = {.pool = pool};
    struct block *table = page_table(&page, "", "figure");
    table_estimate(&page, table, (struct estimate){value, low, high, {0}}, STYLE_PLAIN);
    return table->cells.items->margin;
}

Test(page, only_an_even_interval_is_printed_with_plus_or_minus)
{
    SCOPED_POOL(pool);
    cr_expect_str_eq(margin_of(pool, 120, 110, 131), "±11");
    cr_expect_str_eq(margin_of(pool, 92.2, 0, 246), "(0–246)");
    cr_expect_str_eq(margin_of(pool, 120, 118, 140), "(118–140)");
    cr_expect_str_eq(margin_of(pool, 200, 0, 420), "(0–420)", "it would reach below 0");
    cr_expect_str_eq(margin_of(pool, -150, -160, 10), "(-160 to 10)");
}

Test(page, a_small_negative_number_rounds_to_zero_without_a_sign)
{
    SCOPED_POOL(pool);
    cr_expect_str_eq(pool_printf(pool, "%.1f", page_rounded(-0.04, 1)), "0.0");
    cr_expect_str_eq(pool_printf(pool, "%+.0f", page_rounded(-0.4, 0)), "+0");
    cr_expect_str_eq(pool_printf(pool, "%.1f", page_rounded(-0.06, 1)), "-0.1");
    cr_expect_str_eq(page_number(pool, -0.4, STYLE_COUNT), "0");
}
