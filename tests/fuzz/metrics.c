/* An agent's page of metrics. The input is read as two pages, so that series meet again. */
#include "fuzz.h"

#include "subject/agent/metrics_page.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(pool);
    struct metric_query query = {"m", "p", {&(struct label){"k", "v"}, size % 2, 0}};
    struct series_memory *memory = series_memory_new(pool, &query);
    growth_list growths = {0};
    struct error err;
    for (size_t skipped = 0; skipped <= size / 2; skipped += size / 2 + !(size / 2)) {
        struct bytes page = {pool_alloc(pool, size + 1, 1), size - skipped};
        memcpy(page.data, data + skipped, page.size);
        metrics_page_read(memory, page, pool, &growths, &err);
    }
    metrics_page_check_seen(memory, &err);
    EACH(growth, growths)
        assert(isfinite(growth->amount) && growth->amount > 0 && *growth->billed);
    return 0;
}
