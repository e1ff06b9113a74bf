/* Fetches an agent's page, and enters it in a ledger. Private to this folder. */
#pragma once

#include "metrics/ledger.h"
#include "subject/agent/agent.h"

struct scraper {
    const struct agent_metrics *metrics;
    struct ledger *ledger;
    struct pool *fetching; /* NULL, as is the next, unless a fetch is under way */
    struct web_fetch *fetch;
    uint64_t asked_ns;
};

/* `metrics` must outlive the pool. */
void scraper_init(struct scraper *scraper, struct pool *pool, const struct agent_metrics *metrics);
bool scraper_begin(struct scraper *scraper, uint64_t timeout_ns, struct error *err);
/* Once the fetch has ended. An invalid page is refused. */
enum web_outcome scraper_finish(struct scraper *scraper, struct error *err);
/* Fails unless some page has had a series that the scenario asks for. */
bool scraper_check_found(const struct scraper *scraper, struct error *err);
