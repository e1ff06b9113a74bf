/* A report's content, free of any format: text.c, markdown.c, html.c and latex.c each render it. */
#pragma once

#include "report/plot.h"

enum block_kind {
    BLOCK_HEADING,
    BLOCK_LEAD, /* a conclusion */
    BLOCK_PARAGRAPH,
    BLOCK_LIST,
    BLOCK_CODE,
    BLOCK_TABLE,
    BLOCK_PLOT,
};

/* What a format that has colours shows a verdict in. Its word is always there too. */
enum tone { TONE_PLAIN, TONE_PASS, TONE_REGRESSION, TONE_INCONCLUSIVE };

struct column {
    const char *heading;
    const char *unit; /* may be NULL */
    bool is_text;
};

struct cell {
    const char *text;
    const char *range;  /* "10–14"; NULL without an interval */
    const char *margin; /* for a terminal: "±2", or if it is lopsided, "(10–19)" */
    enum tone tone;
    const char *link; /* a file beside the page, for HTML; may be NULL, as in a block */
};

struct block {
    enum block_kind kind;
    enum tone tone;
    bool detail;      /* folded away at first */
    const char *text; /* of a table or list, its caption */
    const char *footnote;
    text_list items;
    LIST(struct column) columns;
    LIST(struct cell) cells; /* row by row */
    struct plot *plot;
    const char *link;
};

struct page {
    struct pool *pool;
    const char *title;
    bool with_plots;
    text_list variants; /* a variant's position here is its colour */
    LIST(struct block *) blocks;
};

/* How a number is shown. */
enum style {
    STYLE_COUNT,
    STYLE_PLAIN, /* to about three figures */
    STYLE_RATIO, /* near 1, where a tenth of a percent matters */
    STYLE_PERCENT,
    STYLE_MILLISECONDS, /* from nanoseconds */
};

/* Never -0, which printf would show with its sign. */
double page_rounded(double number, int decimals);
/* "n/a" for NAN. */
const char *page_number(struct pool *pool, double number, enum style style);
struct block *page_add(struct page *page, enum block_kind kind, const char *text);
#define PAGE_PRINTF(page, kind, ...) page_add(page, kind, pool_printf((page)->pool, __VA_ARGS__))
/* Adds nothing for an empty list. */
void page_list(struct page *page, const char *caption, text_list items);
/* `columns` is "heading|unit;heading|unit;...". A heading that starts with < is for text. */
struct block *page_table(struct page *page, const char *caption, const char *columns);
void table_column(struct page *page, struct block *table, const char *heading, const char *unit);
void table_text(struct page *page, struct block *table, const char *text);
void table_link(struct page *page, struct block *table, const char *text, const char *link);
void table_number(struct page *page, struct block *table, double number, enum style style);
void table_estimate(struct page *page, struct block *table, struct estimate estimate,
                    enum style style);
/* Changes every text on the page, but for code. */
void page_rewrite(struct page *page, const char *(*rewrite)(const char *text, void *context),
                  void *context);
/* A table with no rows, or a plot with no points, is not rendered. */
bool block_is_empty(const struct block *block);

/* `stem` is part of its file names. */
struct plot *page_plot(struct page *page, const char *stem, const char *title, struct axis x,
                       struct axis y);
/* In the variant's own colour. The pointer holds until the next series is added. */
struct series *page_variant_series(struct page *page, struct plot *plot, const char *variant,
                                   enum series_style style);
