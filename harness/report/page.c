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

double page_rounded(double number, int decimals)
{
    /* Adding zero turns -0 into 0. */
    return round(number * pow(10, decimals)) / pow(10, decimals) + 0.0;
}

static const char *print(struct pool *pool, double shown, int decimals)
{
    if (fabs(shown) >= 1e12)
        return pool_printf(pool, "%.2e", shown);
    return pool_printf(pool, "%.*f", decimals, page_rounded(shown, decimals));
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

void table_link(struct page *page, struct block *table, const char *text, const char *link)
{
    PUSH(page->pool, table->cells, (struct cell){.text = text, .link = link});
}

void table_number(struct page *page, struct block *table, double number, enum style style)
{
    table_text(page, table, page_number(page->pool, number, style));
}

/* "±" would misstate the shorter side by over a quarter of the longer, or reach past 0. */
static bool is_lopsided(struct estimate estimate, double reach, double last_digit)
{
    double shorter = fmin(estimate.high - estimate.value, estimate.value - estimate.low);
    return reach - shorter > fmax(reach / 4, last_digit) ||
           (estimate.low >= 0 && estimate.value < reach);
}

void table_estimate(struct page *page, struct block *table, struct estimate estimate,
                    enum style style)
{
    struct pool *pool = page->pool;
    struct cell cell = {.text = page_number(pool, estimate.value, style)};
    double reach = fmax(estimate.high - estimate.value, estimate.value - estimate.low);
    if (isfinite(estimate.low) && isfinite(estimate.high) && reach > 0) {
        int decimals = decimals_for(scaled(fmax(fabs(estimate.value), reach), style), style);
        double last_digit = pow(10, -decimals);
        cell.range = pool_printf(pool, "%s%s%s", print(pool, scaled(estimate.low, style), decimals),
                                 estimate.low < 0 ? " to " : "–",
                                 print(pool, scaled(estimate.high, style), decimals));
        cell.margin =
            is_lopsided(estimate, reach, last_digit / scaled(1, style))
                ? pool_printf(pool, "(%s)", cell.range)
                : pool_printf(pool, "±%s",
                              print(pool,
                                    ceil(scaled(reach, style) * pow(10, decimals)) * last_digit,
                                    decimals));
    }
    PUSH(pool, table->cells, cell);
}

void page_rewrite(struct page *page, const char *(*rewrite)(const char *text, void *context),
                  void *context)
{
    SCOPED_POOL(pool);
    LIST(const char **) texts = {0};
    EACH(each, page->blocks) {
        struct block *block = *each;
        text_list items = block->items;
        if (block->kind == BLOCK_CODE)
            continue;
        PUSH(pool, texts, &block->text);
        PUSH(pool, texts, &block->footnote);
        /* A list's items may be the result's own. */
        block->items = (text_list){0};
        EACH(item, items)
            PUSH(page->pool, block->items, rewrite(*item, context));
        EACH(cell, block->cells)
            PUSH(pool, texts, &cell->text);
        if (!block->plot)
            continue;
        PUSH(pool, texts, &block->plot->caption);
        EACH(series, block->plot->series)
            PUSH(pool, texts, &series->name);
    }
    EACH(text, texts)
        **text = **text ? rewrite(**text, context) : NULL;
}

bool block_is_empty(const struct block *block)
{
    return (block->kind == BLOCK_TABLE && !block->cells.count) ||
           (block->kind == BLOCK_PLOT && plot_is_empty(block->plot));
}

struct plot *page_plot(struct page *page, const char *stem, const char *title, struct axis x,
                       struct axis y)
{
    struct plot *plot = NEW(page->pool, struct plot);
    *plot = (struct plot){.pool = page->pool, .stem = stem, .title = title, .x = x, .y = y};
    page_add(page, BLOCK_PLOT, title)->plot = plot;
    return plot;
}

struct series *page_variant_series(struct page *page, struct plot *plot, const char *variant,
                                   enum series_style style)
{
    int colour = text_equal(variant, "empty")
                     ? COLOUR_GREY
                     : (int)text_list_add_new(page->pool, &page->variants, variant);
    return plot_series(plot, variant, colour, style);
}
