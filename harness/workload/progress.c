#include "workload/progress.h"

#include "base/file.h"
#include "base/text.h"
#include "host/counters.h"
#include "host/tracepoint.h"
#include "keeper/progress_page.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define LONGEST_NUMBER 64
#define WHITE_SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct progress_counter {
    const struct progress_source *source;
    const struct progress_page *page;
    const char *path;
    struct counter events;
    double last; /* NAN before the first number */
};

static void unmap_page(void *page)
{
    munmap(page, sizeof(struct progress_page));
}

struct progress_counter *progress_counter_new(struct pool *pool, struct pool *until_forked,
                                              struct keeper_task *task, struct error *err)
{
    struct progress_counter *counter = NEW(pool, struct progress_counter);
    *counter = (struct progress_counter){.source = &task->spec->progress, .last = NAN};
    if (counter->source->kind != PROGRESS_PAGE)
        return counter;

    void *page = MAP_FAILED;
    task->progress_fd = pool_fd(until_forked, memfd_create("progress", MFD_CLOEXEC));
    if (ftruncate(task->progress_fd, sizeof *counter->page) == 0)
        page = mmap(NULL, sizeof *counter->page, PROT_READ, MAP_SHARED, task->progress_fd, 0);
    if (page == MAP_FAILED) {
        FAIL(err, "cannot share a progress counter: %m");
        return NULL;
    }

    pool_defer(pool, unmap_page, page);
    counter->page = page;
    return counter;
}

static const char *path_of(struct pool *pool, const struct keeper_task *task)
{
    const char *file = keeper_fill_in(pool, task, task->spec->progress.file);
    const char *directory = keeper_fill_in(pool, task, task->spec->directory);
    if (*file == '/' || !directory)
        return file;
    return pool_printf(pool, "%s/%s", directory, file);
}

static bool open_event(struct pool *pool, struct progress_counter *counter, pid_t keeper,
                       struct error *err)
{
    struct event event = counter->source->event;
    bool is_tracepoint = event.type == PERF_TYPE_TRACEPOINT;
    if (is_tracepoint &&
        !tracepoint_id(text_replace(pool, event.name, ":", "/"), &event.config, err))
        return false;

    /* A PMU would count the variant's own instructions as the workload's progress. */
    bool user_mode_only = !is_tracepoint && event.type != PERF_TYPE_SOFTWARE;
    return counter_open_inherited(pool, event, keeper, user_mode_only, &counter->events, err);
}

bool progress_counter_open(struct pool *pool, struct progress_counter *counter,
                           const struct keeper *keeper, struct error *err)
{
    if (counter->source->kind == PROGRESS_FILE)
        counter->path = path_of(pool, &keeper->task);
    if (counter->source->kind == PROGRESS_EVENT)
        return open_event(pool, counter, keeper->pid, err);
    return true;
}

static double read_page(const struct progress_page *page)
{
    double done = page->lanes_taken ? 0 : NAN;
    for (size_t lane = 0; lane < MIN(page->lanes_taken, PROGRESS_LANES); lane++)
        done += (double)page->lanes[lane].done;
    return done;
}

static bool read_file(const struct progress_counter *counter, double *done, struct error *err)
{
    SCOPED_POOL(pool);
    const char *name = counter->source->file;
    const char *text = file_beginning(pool, counter->path, LONGEST_NUMBER);
    if (text_starts(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);

    /* A file that is being rewritten is empty for a moment. */
    if (!text[strspn(text, WHITE_SPACE)]) {
        *done = counter->last;
        if (!isnan(counter->last) && access(counter->path, F_OK) != 0)
            return FAIL(err,
                        "its progress file %s has gone; rewrite it in place, or rename a new "
                        "one over it",
                        name);
        return true;
    }

    char *end = NULL;
    *done = strtod(text, &end);
    if (end == text || !isfinite(*done) || end[strspn(end, WHITE_SPACE)])
        return FAIL(err, "its progress file %s must hold one number and nothing else", name);
    if (*done < counter->last)
        return FAIL(err,
                    "its progress file %s went backwards, from %.15g to %.15g; it must hold a "
                    "total that only grows, even when the workload starts again",
                    name, counter->last, *done);
    return true;
}

bool progress_counter_read(struct progress_counter *counter, double *done, struct error *err)
{
    switch (counter->source->kind) {
    case PROGRESS_PAGE:
        *done = read_page(counter->page);
        break;
    case PROGRESS_FILE:
        if (!read_file(counter, done, err))
            return false;
        break;
    case PROGRESS_EVENT:
        *done = (double)counter_read(&counter->events).count;
        break;
    default:
        *done = NAN;
    }
    counter->last = *done;
    return true;
}

bool progress_counter_stood_still(const struct progress_counter *counter, uint64_t waited_ns,
                                  struct error *err)
{
    const struct progress_source *source = counter->source;
    double waited_s = (double)waited_ns / 1e9;
    if (source->kind == PROGRESS_PAGE)
        return FAIL(err,
                    "its progress did not move in %gs. \"progress: true\" is for a program that "
                    "counts in " PROGRESS_FD_VARIABLE
                    "; for any other, give progress: {file: PATH} "
                    "or {event: syscalls:sys_enter_write}",
                    waited_s);
    if (source->kind == PROGRESS_EVENT)
        return FAIL(err,
                    "its progress did not move in %gs, as it had no %s; name an event that comes "
                    "with each piece of its work, or raise --timeout",
                    waited_s, source->event.name);
    if (access(counter->path, R_OK) != 0)
        return FAIL(err,
                    "its progress file %s is still missing after %gs; mend the path, or raise "
                    "--timeout",
                    source->file, waited_s);
    return FAIL(err,
                "its progress file %s did not move in %gs; name one whose number grows with the "
                "work, or raise --timeout",
                source->file, waited_s);
}
