#include "subject/agent/scraper.h"

#include "base/parse.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/web.h"

#include <errno.h>
#include <string.h>

/* A shorter word could be part of any cgroup's name. Docker shortens ids to this. */
#define SHORTEST_CONTAINER_ID 12

static bool drain(struct reader *reader, struct pool *pool, charge_list *charges, struct error *err)
{
    struct scraper *scraper = (struct scraper *)reader;
    (void)err;
    EACH(charge, scraper->pending)
        PUSH(pool, *charges, *charge);
    scraper->pending.count = 0;
    return true;
}

void scraper_init(struct scraper *scraper, struct pool *pool, struct agent_metrics metrics)
{
    *scraper = (struct scraper){.reader = {.drain = drain}, .pool = pool, .metrics = metrics};
    scraper->memory = series_memory_new(pool, &scraper->metrics.query);
}

/* From a path, a number, or a container's id with or without its runtime. 0 if there is none. */
static uint64_t look_up_cgroup(const char *value)
{
    SCOPED_POOL(pool);
    const char *runtime_end = strstr(value, "://");
    const char *folder = NULL;
    struct error ignored;
    uint64_t id = 0;
    value = runtime_end ? runtime_end + strlen("://") : value;
    if (*value == '/')
        return cgroup_find(pool, value, &folder, &id, &ignored) ? id : 0;
    id = strlen(value) >= SHORTEST_CONTAINER_ID ? cgroup_id_by_name(value) : 0;
    return id || parse_count(value, 1, UINT64_MAX, &id, &ignored) ? id : 0;
}

/* Remembered, since a cgroup may be gone before its last figures come. */
static uint64_t cgroup_named(struct scraper *scraper, const char *value)
{
    uint64_t hash = text_hash(0, value);
    uint32_t position = index_get(&scraper->cgroups, hash, 0);
    if (position == INDEX_NONE) {
        position = (uint32_t)scraper->cgroup_ids.count;
        index_put(scraper->pool, &scraper->cgroups, hash, 0, position);
        PUSH(scraper->pool, scraper->cgroup_ids, look_up_cgroup(value));
    }
    return scraper->cgroup_ids.items[position];
}

static void add_charge(struct scraper *scraper, const struct series_growth *growth)
{
    struct error ignored;
    uint64_t pid = 0;
    double unit_ns = scraper->metrics.unit_ns;
    struct charge charge = {.owner = OWNER_NO_PROCESS,
                            .values = {growth->amount * (unit_ns ? unit_ns : 1)}};
    if (scraper->metrics.by_cgroup) {
        charge.names_cgroup = true;
        charge.cgroup_id = cgroup_named(scraper, growth->billed);
    } else if (parse_count(growth->billed, 0, UINT32_MAX, &pid, &ignored)) {
        charge.owner = scraper->has_kernel_pids ? OWNER_PROCESS : OWNER_CLAIMED_PID;
        charge.pid = (uint32_t)pid;
    }
    if (charge.cgroup_id || charge.owner != OWNER_NO_PROCESS)
        scraper->named_anyone = true;
    else if (!scraper->unknown)
        scraper->unknown =
            text_shorten(scraper->pool, text_printable(scraper->pool, growth->billed), 60);
    PUSH(scraper->pool, scraper->pending, charge);
}

static bool name_page(const struct scraper *scraper, struct error *err)
{
    SCOPED_POOL(pool);
    return CONTEXT(err, "%s", text_hide_credentials(pool, scraper->metrics.url));
}

bool scraper_scrape(struct scraper *scraper, uint64_t timeout_ns, struct error *err)
{
    SCOPED_POOL(pool);
    struct bytes page;
    growth_list growths = {0};
    errno = 0;
    if (!web_fetch(pool, scraper->metrics.url, timeout_ns, &page, err))
        return name_page(scraper, err);
    if (!metrics_page_read(scraper->memory, page, pool, &growths, err)) {
        err->code = EINVAL;
        return name_page(scraper, err);
    }
    EACH(growth, growths)
        add_charge(scraper, growth);
    return true;
}

bool scraper_check_seen(const struct scraper *scraper, struct error *err)
{
    if (!metrics_page_check_seen(scraper->memory, err))
        return name_page(scraper, err);
    if (scraper->named_anyone || !scraper->unknown)
        return true;

    /* The label could be a process's command line. */
    FAIL(err, "label %s has values, but none is %s", scraper->metrics.query.label,
         scraper->metrics.by_cgroup ? "a cgroup's path or id, or a container's id"
                                    : "a process id");
    error_quote(err, "; one is \"%s\"", scraper->unknown);
    return false;
}
