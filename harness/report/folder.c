#include "report/folder.h"

#include "base/file.h"
#include "base/text.h"
#include "report/gnuplot.h"
#include "result/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RESULT "result.json"
#define MARKDOWN "report.md"
#define HTML "report.html"
#define FIGURES "figures"
#define UNFINISHED "unfinished"
#define STAGING ".staging"
#define DEFAULT_PARENT "results/runs"

static const char *const files[] = {RESULT, MARKDOWN, HTML};
static const char *const reports[] = {MARKDOWN, HTML};
static const char *const subfolders[] = {FIGURES, UNFINISHED, STAGING};

static const char *path_in(struct pool *pool, const char *folder, const char *name)
{
    return pool_printf(pool, "%s/%s", folder, name);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* The first of `names` that the folder holds, or NULL. */
static const char *first_held(const char *folder, const char *const *names, size_t count)
{
    SCOPED_POOL(pool);
    for (size_t i = 0; i < count; i++)
        if (exists(path_in(pool, folder, names[i])))
            return names[i];
    return NULL;
}

/* A run that ends in any other way adds its reports. */
static bool holds_killed_run(const char *folder)
{
    SCOPED_POOL(pool);
    const char *beginning = file_beginning(pool, path_in(pool, folder, RESULT), 64);
    return strstr(beginning, "\"complete\": false") &&
           !first_held(folder, reports, COUNT_OF(reports));
}

bool folder_check_vacant(const char *path, struct error *err)
{
    const char *held = first_held(path, files, COUNT_OF(files));
    if (held && !holds_killed_run(path))
        return REJECT(err, "%s/%s exists already; choose another --out, or give --overwrite", path,
                      held);
    return true;
}

bool folder_check_spares(const char *path, const char *file, struct error *err)
{
    SCOPED_POOL(pool);
    bool collides = file_is_within(path, file);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        collides = collides || file_is_within(file, path_in(pool, path, files[i]));
    for (size_t i = 0; i < COUNT_OF(subfolders); i++)
        collides = collides || file_is_within(file, path_in(pool, path, subfolders[i]));

    if (collides)
        return REJECT(err, "%s is where the result in %s goes; choose another name or --out", file,
                      path);
    return true;
}

/* Finds beforehand what would stop a move half-way. */
static bool check_movable_into(const char *folder, struct error *err)
{
    SCOPED_POOL(pool);
    struct stat own;
    struct stat entry;
    if (stat(folder, &own) != 0)
        return FAIL(err, "cannot write %s: %m", folder);

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = path_in(pool, folder, files[i]);
        if (stat(path, &entry) == 0 && !S_ISREG(entry.st_mode))
            return REJECT(err, "%s is in the way, since it is no plain file; move it", path);
    }
    for (size_t i = 0; i < COUNT_OF(subfolders); i++) {
        const char *path = path_in(pool, folder, subfolders[i]);
        if (stat(path, &entry) == 0 && (!S_ISDIR(entry.st_mode) || entry.st_dev != own.st_dev))
            return REJECT(err, "%s is in the way, since it is no folder on that disk; move it",
                          path);
    }
    return true;
}

static void remove_reports(const char *folder)
{
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        unlink(path_in(pool, folder, reports[i]));
    gnuplot_remove_figures(path_in(pool, folder, FIGURES));
    rmdir(path_in(pool, folder, FIGURES));
}

static bool move(const char *from, const char *to, const char *name, struct error *err)
{
    SCOPED_POOL(pool);
    if (rename(path_in(pool, from, name), path_in(pool, to, name)) != 0)
        return FAIL(err, "cannot write %s/%s: %m", to, name);
    return true;
}

/* Ours move in among any that the user keeps there. */
static bool move_figures(const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(pool);
    const char *source = path_in(pool, from, FIGURES);
    const char *target = path_in(pool, to, FIGURES);
    if (!exists(source))
        return true;
    if (!exists(target))
        return move(from, to, FIGURES, err);

    text_list names = file_list(pool, source);
    EACH(name, names)
        if (!move(source, target, *name, err))
            return false;
    rmdir(source);
    return true;
}

static bool move_reports(const char *from, const char *to, struct error *err)
{
    if (!move_figures(from, to, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        if (!move(from, to, reports[i], err))
            return false;
    return true;
}

/* The old reports go first, so that not even a kill leaves them beside the new result. */
static bool move_result(const char *from, const char *to, struct error *err)
{
    SCOPED_POOL(pool);
    struct stat replaced;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (stat(path_in(pool, to, files[i]), &replaced) == 0)
            chmod(path_in(pool, from, files[i]), replaced.st_mode & ACCESSPERMS);

    remove_reports(to);
    return move(from, to, RESULT, err);
}

/* Creates the first of STEM, STEM-2, ... that no one else has. NULL on failure. */
static const char *make_numbered(struct pool *pool, const char *stem, struct error *err)
{
    for (int copy = 1;; copy++) {
        const char *path = copy == 1 ? stem : pool_printf(pool, "%s-%d", stem, copy);
        if (file_create_directory(path))
            return path;
        if (errno != EEXIST) {
            FAIL(err, "cannot create the folder %s: %m", path);
            return NULL;
        }
    }
}

static const char *make_dated(struct pool *pool, struct error *err)
{
    char stem[64];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stem, sizeof stem, DEFAULT_PARENT "/%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
    return make_numbered(pool, pool_strdup(pool, stem), err);
}

/* It goes with `pool`, along with anything that a killed run left in it. NULL on failure. */
static const char *make_staging(struct pool *pool, const struct folder *folder, struct error *err)
{
    const char *staging = path_in(pool, folder->path, STAGING);
    pool_tree(pool, staging);
    return file_make_directory(staging, err) ? staging : NULL;
}

static bool make_room(struct folder *folder, struct error *err)
{
    if (!folder_check_vacant(folder->path, err))
        return false;
    if (!holds_killed_run(folder->path))
        return true;

    const char *stem = path_in(folder->pool, folder->path, "killed");
    folder->killed = make_numbered(folder->pool, stem, err);
    return folder->killed && move(folder->path, folder->killed, RESULT, err);
}

bool folder_claim(struct pool *pool, const char *path, bool overwrite, struct folder *folder,
                  struct error *err)
{
    if (!file_make_directory(path ? path : DEFAULT_PARENT, err))
        return false;
    if (!path)
        path = make_dated(pool, err);
    if (!path || !file_lock(pool, path, err))
        return false;

    *folder = (struct folder){.pool = pool, .path = path, .current = path};
    if (!check_movable_into(path, err))
        return false;
    if (!overwrite && !make_room(folder, err))
        return false;
    if (first_held(path, files, COUNT_OF(files)))
        folder->current = path_in(pool, path, UNFINISHED);

    /* Shows that the folder can be written, before any time is spent. */
    SCOPED_POOL(trial);
    const char *staging = make_staging(trial, folder, err);
    return staging && output_open(trial, path_in(trial, staging, "trial"), err);
}

bool folder_keeps_earlier(const struct folder *folder)
{
    return !text_equal(folder->current, folder->path);
}

bool folder_save(const struct folder *folder, const struct result *result, struct error *err)
{
    SCOPED_POOL(pool);
    const char *staging = make_staging(pool, folder, err);
    if (!staging || !result_save(result, path_in(pool, staging, RESULT), err))
        return false;

    if (!file_make_directory(folder->current, err))
        return false;
    return move_result(staging, folder->current, err);
}

bool folder_add_reports(const struct folder *folder, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    const char *staging = make_staging(pool, folder, err);
    if (!staging)
        return false;

    struct report staged = *report;
    staged.figure_folder = path_in(pool, staging, FIGURES);
    if (!report_to_file(path_in(pool, staging, MARKDOWN), report_markdown, &staged, err))
        return false;
    if (!report_to_file(path_in(pool, staging, HTML), report_html, &staged, err))
        return false;
    return move_reports(staging, folder->current, err);
}

bool folder_replace_earlier(struct folder *folder, struct error *err)
{
    const char *unfinished = folder->current;
    if (!folder_keeps_earlier(folder))
        return true;
    if (!move_result(unfinished, folder->path, err))
        return false;

    folder->current = folder->path;
    if (!move_reports(unfinished, folder->path, err))
        return false;
    rmdir(unfinished);
    return true;
}
