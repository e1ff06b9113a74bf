/* What the files of this folder share. Private to it. */
#pragma once

#include "exporter/exporter.h"

/* An amount that a payer was billed for a span of time. */
struct bill {
    const struct payer *payer;
    double amount;
    double from_ns;
    double to_ns;
    double earlier_ns; /* true time from before the history, which the amount covers too */
    bool is_pinned;    /* it is of the round, however late it came */
};

typedef LIST(struct bill) bill_list;

/* Where bills are turned into the log's entries. */
struct billing {
    const struct exporter *exporter;
    number_list edges_ns;
    size_t column;
    struct history_task workload;
    struct history_task background;
};

/* lag.c: judges the last page, which was asked for after the edge. Sets has_caught_up. */
bool lag_judge_page(struct exporter *exporter, struct error *err);
/* Whether the figures without timestamps on that page are known to speak of its scrape. */
bool lag_is_timely(const struct exporter *exporter, size_t page);
/* Once it has caught up with the end. */
double lag_found_ns(const struct exporter *exporter);

/* stamps.c: the same two, for the figures that have timestamps. */
bool stamps_judge_page(struct exporter *exporter, bool *are_recent, struct error *err);
double stamps_lag_ns(const struct exporter *exporter);

/* checks.c: fails if the label's values are not of the scenario's "key". */
bool checks_of_labels(const struct exporter *exporter, struct error *err);

/* bills.c: those of the pages that count. Time is in nanoseconds. */
bill_list bills_of(struct pool *pool, const struct exporter *exporter);
/* Whether its figures are amounts of time, and not only a split. */
bool bills_are_time(const struct exporter *exporter);
/* The part of a bill that falls between two moments of the round, where no task has any of it. */
double bill_part_without_tasks(const struct billing *billing, const struct bill *bill,
                               double from_ns, double to_ns);

void bill_tasks(const struct billing *billing, bill_list bills);
/* Whether each cgroup's are for all beneath it too. The payers must have been gathered so. */
bool bills_cover_subtrees(const struct exporter *exporter, bill_list bills);
/* Returns whether one figure stood for several of the workload's cgroups. */
bool bill_cgroups(const struct billing *billing, bill_list bills);
