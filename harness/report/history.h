/* What `history` prints and publishes, and the trend in a report on several results. */
#pragma once

#include "fleet/steps.h"
#include "report/report.h"

struct fleet_verdict {
    LIST(struct host_verdict) hosts;
    text_list passed_over;
};

/* A step for the worse comes before a host that has stopped. */
enum status history_status(const struct fleet_verdict *verdict);
/* The fleet at a glance. With `links`, each host leads to its page in a site. */
struct page *history_page(struct pool *pool, const struct fleet_verdict *verdict, bool links);
void history_write_json(FILE *stream, const struct fleet_verdict *verdict);
/* Under a caption for each state. With `names_host`, each sentence begins with its host. */
void history_add_steps(struct page *page, const struct host_verdict *hosts, size_t count,
                       bool names_host);
/* Its plots and tables. With `links`, each night leads to its report in a site. */
void trend_add(struct page *page, const struct host_verdict *verdict, bool links);
/* The first line of its page. */
void history_add_host_lead(struct page *page, const struct host_verdict *verdict);

/* The files of a site lie in one folder, under names that hold nothing of a user's text. */
const char *site_host_file(struct pool *pool, const char *host);
const char *site_night_file(struct pool *pool, uint64_t identity);

struct site;

/*
 * Makes the folder, which must be new, empty or an earlier site. NULL if it is none of those. A
 * site that cannot be written must not hide an alarm, so that failure waits for site_finish().
 */
struct site *site_open(struct pool *pool, const char *folder, struct error *err);
/* A visitor for store_read(): writes the main tables of that night's report. */
void site_add_night(void *site, struct pool *pool, struct result *result);
/* Writes the rest. What the user should be told besides goes in `notices`. */
bool site_finish(struct site *site, const struct fleet_verdict *verdict, text_list *notices,
                 struct error *err);
