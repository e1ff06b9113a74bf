/*
 * What an exporter's pages have billed, page by page. An *account* is all the series that have one
 * value of the query's label, whatever their other labels are or become. Times are on the
 * monotonic clock.
 */
#pragma once

#include "base/index.h"
#include "metrics/query.h"

#define SERIES_LIMIT 4000000

struct account {
    const char *label;
    uint32_t page;   /* the last that it was on */
    bool is_stamped; /* its samples have timestamps, of which the next is the newest */
    double stamp_ns;
    double level;        /* the sum of its series */
    double former_level; /* before it last changed */
    /* Over all its series, and all pages after the first. */
    double rises;
    double falls;
    uint32_t rise_count;
};

/* What one page says of one account. There is none where a counter stood still, or a gauge is 0. */
struct posting {
    uint32_t account;
    uint32_t page;
    double amount;       /* a counter's growth, or a gauge's level */
    double other_amount; /* the same, unless a series is new and can be read in two ways */
    double from_ns;      /* by its timestamps, as is the next; NAN without them */
    double to_ns;
    bool is_first;  /* the account is new */
    bool has_moved; /* it tells something new, which a counter's recovery from a dip does not */
    bool fell;
};

struct ledger_page {
    double asked_ns;
    double read_ns;
    double entered_ns;      /* the same, unless the caller says when it had been read through */
    double newest_stamp_ns; /* NAN if it has none */
    size_t first_posting;
    size_t accounts;
    bool has_moved;     /* some posting has, or a gauge has gone to 0 */
    bool has_unstamped; /* accounts */
};

struct ledger {
    struct query_search search;
    enum metric_type declared; /* by the page */
    bool is_gauge;             /* how it is read */
    LIST(struct account) accounts;
    LIST(struct posting) postings; /* in the order of their pages */
    LIST(struct ledger_page) pages;
    struct series_book *series;
};

/* When a page was fetched. */
struct scrape_times {
    double asked_ns;
    double read_ns;
    double epoch_ns; /* when 1970 began */
};

/* `query` must outlive the pool. */
struct ledger *ledger_new(struct pool *pool, const struct metric_query *query);
/* After a failure it takes no more pages. */
bool ledger_add_page(struct ledger *ledger, struct exposition page, struct scrape_times times,
                     struct error *err);
/* It must have one. */
const struct ledger_page *ledger_last_page(const struct ledger *ledger);
/* Whether the account is on that page. */
bool ledger_still_lists(const struct ledger *ledger, const struct account *account);
