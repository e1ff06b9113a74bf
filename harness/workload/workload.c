#include "workload/workload.h"

#include "base/clock.h"
#include "host/cgroup.h"
#include "keeper/keeper.h"
#include "keeper/progress_page.h"

#include <libgen.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

struct workloads {
    struct keepers *keepers;
    const struct progress_page **pages; /* NULL for each that counts no progress */
};

static void unmap_page(void *page)
{
    munmap(page, sizeof(struct progress_page));
}

static bool add_workload(struct pool *pool, struct workloads *workloads, struct keeper_task task,
                         struct error *err)
{
    SCOPED_POOL(scope);
    void *page = NULL;
    if (task.spec->counts_progress) {
        task.progress_fd = pool_fd(scope, memfd_create("progress", MFD_CLOEXEC));
        if (ftruncate(task.progress_fd, sizeof(struct progress_page)) != 0 ||
            (page = mmap(NULL, sizeof(struct progress_page), PROT_READ, MAP_SHARED,
                         task.progress_fd, 0)) == MAP_FAILED)
            return FAIL(err, "cannot share a progress counter: %m");
        pool_defer(pool, unmap_page, page);
    }
    workloads->pages[workloads->keepers->all.count] = page;
    return keepers_add(workloads->keepers, task, err);
}

struct workloads *workloads_prepare(struct pool *pool, const struct scenario *scenario, bool repeat,
                                    struct error *err)
{
    struct workloads *workloads = NEW(pool, struct workloads);
    struct keepers *keepers = workloads->keepers = keepers_new(pool);
    workloads->pages = NEW_ARRAY(pool, const struct progress_page *, scenario->workloads.count);
    for (size_t i = 0; i < scenario->workloads.count; i++) {
        struct keeper_task task = {.spec = &scenario->workloads.items[i],
                                   .title = pool_printf(pool, "workload %zu", i + 1),
                                   .cgroup_name = pool_printf(pool, "workload-%zu", i + 1),
                                   .repeat = repeat,
                                   .ends_by_itself = scenario->duration_ns == DURATION_ONCE,
                                   .progress_fd = -1};
        if (!add_workload(pool, workloads, task, err))
            return NULL;
    }
    if (!keepers_listen(keepers, NEWS_READY, clock_now_ns() + scenario->timeout_ns, err))
        return NULL;
    if (keepers_all_said(keepers, NEWS_READY))
        return workloads;
    FAIL(err, "a workload's \"prepare\" did not end within %gs; raise --timeout if it needs longer",
         (double)scenario->timeout_ns / 1e9);
    return NULL;
}

bool workloads_start(struct workloads *workloads, struct error *err)
{
    return keepers_order(workloads->keepers, ORDER_START, err);
}

bool workloads_wait(struct workloads *workloads, uint64_t deadline_ns, struct error *err)
{
    return workloads->keepers->all.count
               ? keepers_listen(workloads->keepers, NEWS_ENDED, deadline_ns, err)
               : clock_sleep_until(deadline_ns, err);
}

bool workloads_ended(const struct workloads *workloads)
{
    return workloads->keepers->all.count && keepers_all_said(workloads->keepers, NEWS_ENDED);
}

bool workloads_pause(struct workloads *workloads, struct error *err)
{
    if (!workloads->keepers->all.count)
        return true;
    if (!keepers_order(workloads->keepers, ORDER_PAUSE, err))
        return false;
    return keepers_listen(workloads->keepers, NEWS_PAUSED, UINT64_MAX, err);
}

bool workloads_stop(struct workloads *workloads, struct error *err)
{
    return keepers_stop(workloads->keepers, err);
}

pid_t workloads_keeper(const struct workloads *workloads, size_t index)
{
    return workloads->keepers->all.items[index].pid;
}

const char *workloads_parent_cgroup(const struct workloads *workloads, struct pool *pool)
{
    const char *first =
        workloads->keepers->all.count ? workloads->keepers->all.items->cgroup : NULL;
    return first ? dirname(pool_strdup(pool, first)) : NULL;
}

bool workloads_have_cgroups(const struct workloads *workloads)
{
    EACH(workload, workloads->keepers->all)
        if (!workload->cgroup)
            return false;
    return true;
}

bool workloads_left_daemons(const struct workloads *workloads)
{
    EACH(workload, workloads->keepers->all)
        if (workload->left_daemons)
            return true;
    return false;
}

double workloads_total_cpu_ns(const struct workloads *workloads)
{
    double total_ns = 0;
    EACH(workload, workloads->keepers->all)
        total_ns += workload->cpu_ns;
    return total_ns;
}

double workloads_progress(const struct workloads *workloads)
{
    double done = NAN;
    for (size_t i = 0; i < workloads->keepers->all.count; i++) {
        const struct progress_page *page = workloads->pages[i];
        for (size_t lane = 0; page && lane < MIN(page->lanes_taken, PROGRESS_LANES); lane++)
            done = fmax(done, 0) + (double)page->lanes[lane].done;
    }
    return done;
}

double workloads_cpu_ns(const struct workloads *workloads, bool only_with_progress)
{
    double cpu_ns = workloads->keepers->all.count ? 0 : NAN;
    EACH(workload, workloads->keepers->all)
        if (workloads->pages[workload - workloads->keepers->all.items] || !only_with_progress)
            cpu_ns += workload->cgroup ? cgroup_cpu_ns(workload->cgroup) : NAN;
    return cpu_ns;
}
