/* Which series of a page count, and what to say when there are none. */
#pragma once

#include "base/pattern.h"
#include "metrics/exposition.h"

/* A condition on one label, whose value is "" where a series lacks it. */
struct matcher {
    const char *label;
    const char *text;
    const regex_t *regex; /* compiled from `text`; NULL if that is the value itself */
    bool is_negated;
};

struct metric_query {
    const char *name;
    const char *label; /* its value says who is billed */
    LIST(struct matcher) match;
    enum metric_type type; /* untyped: whatever the page declares */
};

/* What the pages so far have had. It belongs to `pool`. */
struct query_search {
    struct pool *pool;
    const struct metric_query *query;
    bool has_metric;
    bool has_label;
    bool has_series;
    /* Gathered until a series is found, to be suggested. */
    text_list other_metrics;
    text_list other_labels;
};

/* Who the sample bills, or NULL if the query does not ask for it. */
const char *query_billed(struct query_search *search, const struct sample *sample);
/* Fails, with the nearest names, unless some sample has been asked for. */
bool query_check_found(const struct query_search *search, struct error *err);
