#include "report/page.h"

#include "base/parse.h"
#include "base/text.h"

#define MOST_DECIMALS 4

static double scaled(double number, enum style style)
{
    static const double factors[] = {[STYLE_COUNT] = 1,
                                     [STYLE_PLAIN] = 1,
                                     [STYLE_RATIO] = 1,
                                     [STYLE_PERCENT] = 100,
                                     [STYLE_MILLISECONDS] = 1e-6};
    return number * factors[style];
}

static int decimals_for(double shown, enum style style)
{
    double size = fabs(shown);
    if (style == STYLE_COUNT || size == 0 || size >= 99.95)
        return 0;
    if (style == STYLE_RATIO && size > 0.5 && size < 2)
        return 3;
    return (int)fmin((size >= 1 ? 2 : 1) - floor(log10(size)), MOST_DECIMALS);
}

static const char *print(struct pool *pool, double shown, int decimals)
{
    if (fabs(shown) >= 1e12)
        return pool_printf(pool, "%.2e", shown);
    /* Adding zero turns -0 into 0. */
    return pool_printf(pool, "%.*f", decimals,
                       round(shown * pow(10, decimals)) / pow(10, decimals) + 0.0);
}

const char *page_number(struct pool *pool, double number, enum style style)
{
    double shown = scaled(number, style);
    if (!isfinite(shown))
        return "n/a";
    if (style != STYLE_COUNT && shown > 0 && shown < 0.5 * pow(10, -MOST_DECIMALS))
        return "<0.0001";
    return print(pool, shown, decimals_for(shown, style));
}

struct block *page_add(struct page *page, enum block_kind kind, const char *text)
{
    struct block *block = NEW(page->pool, struct block);
    *block = (struct block){.kind = kind, .text = text};
    PUSH(page->pool, page->blocks, block);
    return block;
}

void page_list(struct page *page, const char *caption, text_list items)
{
    if (items.count)
        page_add(page, BLOCK_LIST, caption)->items = items;
}

void table_column(struct page *page, struct block *table, const char *heading, const char *unit)
{
    PUSH(page->pool, table->columns, (struct column){heading, unit, false});
}

struct block *page_table(struct page *page, const char *caption, const char *columns)
{
    struct block *table = page_add(page, BLOCK_TABLE, caption);
    text_list described = parse_split(page->pool, columns, ';');
    EACH(column, described) {
        text_list parts = parse_split(page->pool, *column, '|');
        bool is_text = *parts.items[0] == '<';
        PUSH(page->pool, table->columns,
             (struct column){parts.items[0] + is_text, parts.count > 1 ? parts.items[1] : NULL,
                             is_text});
    }
    return table;
}

void table_text(struct page *page, struct block *table, const char *text)
{
    ADD(page->pool, table->cells)->text = text ? text : "n/a";
}

void table_number(struct page *page, struct block *table, double number, enum style style)
{
    table_text(page, table, page_number(page->pool, number, style));
}

void table_estimate(struct page *page, struct block *table, struct estimate estimate,
                    enum style style)
{
    struct cell cell = {.text = page_number(page->pool, estimate.value, style)};
    double reach = fmax(estimate.high - estimate.value, estimate.value - estimate.low);
    if (isfinite(estimate.low) && isfinite(estimate.high) && reach > 0) {
        int decimals = decimals_for(scaled(fmax(fabs(estimate.value), reach), style), style);
        cell.range = pool_printf(page->pool, "%s%s%s",
                                 print(page->pool, scaled(estimate.low, style), decimals),
                                 estimate.low < 0 ? " to " : "–",
                                 print(page->pool, scaled(estimate.high, style), decimals));
        cell.margin = pool_printf(
            page->pool, "±%s",
            print(page->pool, ceil(scaled(reach, style) * pow(10, decimals)) / pow(10, decimals),
                  decimals));
    }
    PUSH(page->pool, table->cells, cell);
}

bool block_is_empty(const struct block *block)
{
    return (block->kind == BLOCK_TABLE && !block->cells.count) ||
           (block->kind == BLOCK_FIGURE && figure_is_empty(block->figure));
}

struct figure *page_figure(struct page *page, const char *stem, const char *title, struct axis x,
                           struct axis y)
{
    struct figure *figure = NEW(page->pool, struct figure);
    *figure = (struct figure){.pool = page->pool, .stem = stem, .title = title, .x = x, .y = y};
    page_add(page, BLOCK_FIGURE, title)->figure = figure;
    return figure;
}

struct series *page_variant_series(struct page *page, struct figure *figure, const char *variant,
                                   enum series_style style)
{
    int colour = text_equal(variant, "empty")
                     ? COLOUR_GREY
                     : (int)text_list_add_new(page->pool, &page->variants, variant);
    return figure_series(figure, variant, colour, style);
}
