/* Reads one counter from pages in Prometheus's text format, and gives its growth from page to page.
 */
#pragma once

#include "base/file.h"

struct label {
    const char *name;
    const char *value;
};
typedef LIST(struct label) label_list;

struct metric_query {
    const char *name;
    const char *label; /* its value says who is billed */
    label_list match;  /* a series counts only if it has all of these */
};

/* How much one series grew. */
struct series_growth {
    const char *billed; /* the value of the query's label */
    double amount;
};
typedef LIST(struct series_growth) growth_list;

/* What is remembered of every series seen, so that one may leave the page and come back. */
struct series_memory;

/* `query` must outlive the pool. */
struct series_memory *series_memory_new(struct pool *pool, const struct metric_query *query);
/*
 * Appends the growth since the last page. A new series grows from 0, as does one whose value has
 * fallen. Fails on a line of the metric that is not well formed. The page is cut up where it lies.
 */
bool metrics_page_read(struct series_memory *memory, struct bytes page, struct pool *pool,
                       growth_list *growths, struct error *err);
/* Fails, with the nearest names, unless some page has had a series that the query asks for. */
bool metrics_page_check_seen(const struct series_memory *memory, struct error *err);
