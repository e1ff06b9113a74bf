#include "subject/agent/scraper.h"

#include "base/clock.h"
#include "base/text.h"

#define OPEN_METRICS_TYPE "application/openmetrics-text"

static void end_fetch(void *argument)
{
    struct scraper *scraper = argument;
    pool_free(scraper->fetching);
    scraper->fetching = NULL;
    scraper->fetch = NULL;
}

void scraper_init(struct scraper *scraper, struct pool *pool, const struct agent_metrics *metrics)
{
    *scraper = (struct scraper){.metrics = metrics, .ledger = ledger_new(pool, &metrics->query)};
    pool_defer(pool, end_fetch, scraper);
}

static bool name_page(const struct scraper *scraper, struct error *err)
{
    SCOPED_POOL(pool);
    return CONTEXT(err, "%s", text_hide_credentials(pool, scraper->metrics->address.url));
}

bool scraper_begin(struct scraper *scraper, uint64_t timeout_ns, struct error *err)
{
    scraper->fetching = pool_new();
    scraper->asked_ns = clock_now_ns();
    scraper->fetch = web_begin(scraper->fetching, scraper->metrics->address, timeout_ns, err);
    if (scraper->fetch)
        return true;

    end_fetch(scraper);
    return name_page(scraper, err);
}

static bool enter_page(struct scraper *scraper, struct web_page page, struct error *err)
{
    struct exposition text = {page.body, text_starts(page.content_type, OPEN_METRICS_TYPE)};
    double now_ns = (double)clock_now_ns();
    struct scrape_times times = {.asked_ns = (double)scraper->asked_ns,
                                 .read_ns = now_ns,
                                 .epoch_ns = now_ns - (double)clock_read_ns(CLOCK_REALTIME)};
    struct ledger *ledger = scraper->ledger;
    if (!ledger_add_page(ledger, text, times, err))
        return false;

    ledger->pages.items[ledger->pages.count - 1].entered_ns = (double)clock_now_ns();
    return true;
}

enum web_outcome scraper_finish(struct scraper *scraper, struct error *err)
{
    struct web_page page;
    enum web_outcome outcome = web_finish(scraper->fetch, &page, err);
    if (outcome == WEB_PAGE && !enter_page(scraper, page, err))
        outcome = WEB_REFUSED;
    if (outcome != WEB_PAGE)
        name_page(scraper, err);

    end_fetch(scraper);
    return outcome;
}

bool scraper_check_found(const struct scraper *scraper, struct error *err)
{
    return query_check_found(&scraper->ledger->search, err) || name_page(scraper, err);
}
