/*
 * How often an exporter refreshes figures that have no timestamps. It is found by *watching*:
 * scraping several times a second, until some account has moved three times.
 */
#pragma once

#include "metrics/ledger.h"

/* Between scrapes, while watching or waiting. */
#define WATCH_GAP_NS 200e6

/* Of the liveliest account. All zero until one has moved twice. */
struct rhythm {
    double period_ns; /* the longest from one move to the next */
    double stand_ns;  /* the longest that it was seen to stand still between them */
    bool is_settled;  /* the watching is over */
};

struct rhythm_watch {
    struct pool *pool;
    LIST(struct beat) beats; /* for each account */
};

/* Takes in the ledger's last page. The rhythm is not settled unless `may_settle`. */
void rhythm_watch_page(struct rhythm_watch *watch, const struct ledger *ledger, bool may_settle,
                       struct rhythm *rhythm);
/* Forgets the moves so far. */
void rhythm_watch_afresh(struct rhythm_watch *watch);
/* Whether each page speaks of the moment of its scrape. */
bool rhythm_is_prompt(struct rhythm rhythm);
/* Whether that page was asked for as soon after the one before as watching would. */
bool rhythm_follows_closely(const struct ledger *ledger, size_t page);
