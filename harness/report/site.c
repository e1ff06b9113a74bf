/* `history --out`: pages that link to each other, and need nothing else. */
#include "report/history.h"

#include "analysis/backfill.h"
#include "analysis/recommend.h"
#include "base/file.h"
#include "base/text.h"
#include "report/advice_wording.h"
#include "result/store.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define INDEX "index.html"
/* Tells a site from a folder of someone else's, whose index.html must not be replaced. */
#define MARK ".switchmark-site"
#define HEX_16 "????????????????"

struct site {
    struct pool *pool;
    const char *folder;
    /* For the rest, which the threads that read the store share. */
    pthread_mutex_t lock;
    struct pool *shared;
    bool has_failed;
    struct error failure;
    struct index written;
};

const char *site_host_file(struct pool *pool, const char *host)
{
    return pool_printf(pool, "host-%016" PRIx64 ".html", text_hash(0, host));
}

const char *site_night_file(struct pool *pool, uint64_t identity)
{
    return pool_printf(pool, "night-%016" PRIx64 ".html", identity);
}

static bool claim_folder(struct pool *pool, const char *folder, struct error *err)
{
    const char *mark = pool_printf(pool, "%s/" MARK, folder);
    if (access(pool_printf(pool, "%s/" INDEX, folder), F_OK) == 0 && access(mark, F_OK) != 0)
        return REJECT(err, "%s/" INDEX " is not of an earlier site; choose another --out", folder);
    if (!file_make_directory(folder, err) || !file_lock(pool, folder, err))
        return false;

    struct output *output = output_open(pool, mark, err);
    return output && output_commit(output, err);
}

struct site *site_open(struct pool *pool, const char *folder, struct error *err)
{
    struct site *site = NEW(pool, struct site);
    *site = (struct site){
        .pool = pool, .folder = folder, .lock = PTHREAD_MUTEX_INITIALIZER, .shared = pool_new()};
    pool_keep_if(pool, site->shared, true);

    site->has_failed = !claim_folder(pool, folder, &site->failure);
    if (site->has_failed && site->failure.status == STATUS_BAD_INPUT) {
        *err = site->failure;
        return NULL;
    }
    return site;
}

/* A site can be made again, so its thousands of pages are not each flushed to the disk. */
static bool write_page(const struct site *site, const char *name, const struct report *report,
                       struct error *err)
{
    SCOPED_POOL(pool);
    const char *path = pool_printf(pool, "%s/%s", site->folder, name);
    unlink(path);
    int fd = file_create(path);
    FILE *stream = pool_stream(pool, fd < 0 ? NULL : fdopen(fd, "w"));
    if (stream && !report_html(stream, report, err))
        return false;
    return (stream && stream_flush(stream)) || FAIL(err, "cannot write %s: %m", path);
}

/* Ahead of all else on the page. */
static void add_way_back(struct page *page, const char *text, const char *link)
{
    struct block *back = page_add(page, BLOCK_PARAGRAPH, text);
    back->link = link;
    memmove(page->blocks.items + 1, page->blocks.items,
            (page->blocks.count - 1) * sizeof(struct block *));
    page->blocks.items[0] = back;
}

/* With `notices` it is the whole report, and without them its main tables. */
static bool write_night(const struct site *site, struct pool *pool, struct result *result,
                        text_list *notices, struct error *err)
{
    struct report report = {.results = {result, 1, 0},
                            .stops_on_interrupt = true,
                            .notices = notices,
                            .pool = site->pool};
    const char *host = result_host_name(pool, result);
    result->recommendation.by = result->recommendation.by ? result->recommendation.by : BY_ALL;
    if (isnan(result->recommendation.max_error))
        result->recommendation.max_error = DEFAULT_MAX_ERROR;
    recommend(pool, result);
    /* A gate's words take the amounts, so without those it keeps the ones that were stored. */
    if (notices || !result->gate.verdict)
        word_conclusions(pool, result);

    report.page = notices ? report_page(pool, &report, true) : report_night_page(pool, result);
    add_way_back(report.page, pool_printf(pool, "← %s", host), site_host_file(pool, host));
    return write_page(site, site_night_file(pool, fleet_identity(result)), &report, err);
}

void site_add_night(void *context, struct pool *pool, struct result *result)
{
    struct site *site = context;
    struct error err;
    uint64_t identity = fleet_identity(result);
    pthread_mutex_lock(&site->lock);
    bool is_wanted = !site->has_failed && index_get(&site->written, identity, 0) == INDEX_NONE;
    index_put(site->shared, &site->written, identity, 0, 0);
    pthread_mutex_unlock(&site->lock);
    if (!is_wanted || write_night(site, pool, result, NULL, &err))
        return;

    pthread_mutex_lock(&site->lock);
    site->has_failed = true;
    site->failure = err;
    pthread_mutex_unlock(&site->lock);
}

/* Every table and plot. Where the rest of its file is damaged, its main tables stay. */
static bool write_whole_night(const struct site *site, const struct night *night,
                              text_list *notices, struct error *err)
{
    SCOPED_POOL(pool);
    struct result result;
    if (!result_load(pool, night->path, &result, err)) {
        text_list_add_new(site->pool, notices, pool_strdup(site->pool, err->message));
        return true;
    }
    backfill_figures(pool, &result);
    return write_night(site, pool, &result, notices, err);
}

static bool write_host(const struct site *site, const struct host_verdict *verdict,
                       text_list *notices, struct error *err)
{
    SCOPED_POOL(pool);
    struct page page = {.pool = pool, .title = "switchmark history", .with_plots = true};
    history_add_host_lead(&page, verdict);
    trend_add(&page, verdict, true);
    add_way_back(&page, "← All hosts", INDEX);
    struct report report = {
        .page = &page, .stops_on_interrupt = true, .notices = notices, .pool = site->pool};
    if (!write_page(site, site_host_file(pool, verdict->host->name), &report, err))
        return false;

    size_t last_written = SIZE_MAX;
    EACH(step, verdict->steps) {
        if (step->state != STEP_ALARM || step->night == last_written)
            continue;
        last_written = step->night;
        if (!write_whole_night(site, &verdict->host->nights.items[step->night], notices, err))
            return false;
    }
    return !verdict->last || write_whole_night(site, verdict->last, notices, err);
}

/* Pages of results that have left the store. */
static void remove_strays(const struct site *site, const struct fleet_verdict *verdict)
{
    SCOPED_POOL(pool);
    struct index kept = {0};
    EACH(host, verdict->hosts) {
        index_put(pool, &kept, text_hash(0, site_host_file(pool, host->host->name)), 0, 0);
        for (size_t night = 0; night < host->nights; night++)
            index_put(pool, &kept,
                      text_hash(0, site_night_file(pool, host->host->nights.items[night].identity)),
                      0, 0);
    }
    text_list names = file_list(pool, site->folder);
    EACH(name, names)
        if ((fnmatch("host-" HEX_16 ".html", *name, 0) == 0 ||
             fnmatch("night-" HEX_16 ".html", *name, 0) == 0) &&
            index_get(&kept, text_hash(0, *name), 0) == INDEX_NONE)
            unlink(pool_printf(pool, "%s/%s", site->folder, *name));
}

bool site_finish(struct site *site, const struct fleet_verdict *verdict, text_list *notices,
                 struct error *err)
{
    if (site->has_failed) {
        *err = site->failure;
        return false;
    }
    EACH(host, verdict->hosts)
        if (!write_host(site, host, notices, err))
            return false;
    remove_strays(site, verdict);
    return write_page(site, INDEX,
                      &(struct report){.page = history_page(site->pool, verdict, true)}, err);
}
