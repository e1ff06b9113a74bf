/* An agent's page of metrics. The input is read as two pages, so that series meet again. */
#include "fuzz.h"

#include "metrics/ledger.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(pool);
    struct metric_query query = {"m", "p",
                                 .match = {&(struct matcher){"k", .text = "v"}, size % 2, 0}};
    struct ledger *ledger = ledger_new(pool, &query);
    struct error err;
    for (size_t skipped = 0; skipped <= size / 2; skipped += size / 2 + !(size / 2)) {
        struct exposition page = {{pool_alloc(pool, size + 1, 1), size - skipped}, size % 3 == 0};
        memcpy(page.text.data, data + skipped, page.text.size);
        if (!ledger_add_page(ledger, page, (struct scrape_times){0}, &err))
            break;
    }

    query_check_found(&ledger->search, &err);
    EACH(posting, ledger->postings)
        assert(!(posting->amount < 0) && *ledger->accounts.items[posting->account].label);
    return 0;
}
