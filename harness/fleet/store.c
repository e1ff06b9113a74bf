#include "fleet/store.h"

#include "analysis/backfill.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/cpus.h"
#include "result/store.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Results that are in memory at once, for each of so many threads at most. */
#define BATCH_PER_THREAD 8
#define MOST_THREADS 8
#define ACCEPTED_LIMIT ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct loaded {
    const char *path;
    struct pool *pool;
    struct result result;
    const char *problem;
};

struct batch {
    struct store_options options;
    LIST(struct loaded) results;
};

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* Links are followed. A hidden folder, such as .git, is not entered. */
static text_list find_results(struct pool *pool, const char *folder, text_list *passed_over)
{
    text_list paths = {0};
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        bool is_result = text_equal(entry->fts_name, "result.json");
        if (entry->fts_info == FTS_D && entry->fts_level > 0 && *entry->fts_name == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && is_result)
            PUSH(pool, paths, pool_strdup(pool, entry->fts_path));
        else if (entry->fts_errno)
            PUSH(pool, *passed_over,
                 pool_printf(pool, "%s: %s", entry->fts_path, strerror(entry->fts_errno)));
        else if (is_result && entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
            PUSH(pool, *passed_over, pool_printf(pool, "%s: not a plain file", entry->fts_path));
    }
    if (tree)
        fts_close(tree);
    return paths;
}

static void load(void *context, size_t number)
{
    const struct batch *batch = context;
    struct loaded *loaded = &batch->results.items[number];
    struct result *result = &loaded->result;
    struct error err;
    if (!result_load_figures(loaded->pool, loaded->path, result, &err)) {
        loaded->problem = pool_strdup(loaded->pool, err.message);
        return;
    }
    backfill_figures(loaded->pool, result);
    result->caveats = caveats_find(loaded->pool, result);
    if (batch->options.visit)
        batch->options.visit(batch->options.context, loaded->pool, result);
}

static void add_loaded(struct fleet *fleet, struct batch *batch, text_list *passed_over)
{
    EACH(loaded, batch->results) {
        struct error err;
        if (loaded->problem)
            PUSH(fleet->pool, *passed_over, pool_strdup(fleet->pool, loaded->problem));
        else if (!fleet_add(fleet, &loaded->result, loaded->path, &err))
            PUSH(fleet->pool, *passed_over,
                 pool_printf(fleet->pool, "%s: %s", loaded->path, err.message));
        pool_free(loaded->pool);
    }
    batch->results.count = 0;
}

bool store_read(struct fleet *fleet, const char *folder, struct store_options options,
                text_list *passed_over, struct error *err)
{
    SCOPED_POOL(pool);
    struct stat status;
    if (stat(folder, &status) != 0)
        return REJECT(err, "%s: %m", folder);
    if (!S_ISDIR(status.st_mode))
        return REJECT(err, "%s is not a folder; give the one that holds the results", folder);

    text_list paths = find_results(fleet->pool, folder, passed_over);
    size_t threads = MAX(MIN(cpus_allowed(pool).count, MOST_THREADS), 1);
    /* One batch is added while the next is read. */
    struct batch batches[] = {{.options = options}, {.options = options}};
    for (size_t from = 0, turn = 0; from < paths.count || batches[!turn].results.count;
         turn = !turn) {
        for (; from < paths.count && !interrupt_requested() &&
               batches[turn].results.count < threads * BATCH_PER_THREAD;
             from++)
            PUSH(pool, batches[turn].results,
                 (struct loaded){.path = paths.items[from], .pool = pool_new()});
        struct parallel *jobs =
            parallel_start(threads - 1, batches[turn].results.count, load, &batches[turn]);
        add_loaded(fleet, &batches[!turn], passed_over);
        parallel_finish(jobs);
        from = interrupt_requested() ? paths.count : from;
    }
    fleet_sort(fleet);

    if (interrupt_requested())
        return FAIL(err, "interrupted");
    if (!fleet->hosts.count)
        return REJECT(err, "%s has no result.json beneath it%s", folder,
                      passed_over->count ? " that can be used" : "");
    return true;
}

bool store_check_id(const char *id, struct error *err)
{
    return fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*", id, 0) == 0 ||
           REJECT(err, "\"%s\" does not begin with a date; copy it from \"What to do\"", id);
}

bool store_read_accepted(struct pool *pool, const char *folder, text_list *ids, struct error *err)
{
    const char *path = pool_printf(pool, "%s/" ACCEPTED_FILE, folder);
    struct bytes text;
    if (access(path, F_OK) != 0)
        return true;
    if (!file_read(pool, path, ACCEPTED_LIMIT, &text, err))
        return false;
    if (strlen(text.data) != text.size)
        return REJECT(err, "%s: not text in UTF-8", path);

    const char *start =
        text.data + (text_starts(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    text_list lines = parse_split(
        pool, text_replace(pool, text_replace(pool, start, "\r\n", "\n"), "\r", "\n"), '\n');
    EACH(line, lines) {
        if (!**line || **line == '#')
            continue;
        if (!store_check_id(*line, err))
            return CONTEXT(err, "%s:%td", path, line - lines.items + 1);
        PUSH(pool, *ids, *line);
    }
    return true;
}
