#include "workload/workload.h"

#include "base/clock.h"
#include "host/cgroup.h"
#include "workload/keeper.h"
#include "workload/progress_page.h"

#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP_TIMEOUT_NS (60 * SECOND_NS)

struct workload {
    pid_t keeper;
    const char *cgroup;
    const struct progress_page *progress;
    bool heard[NEWS_STOPPED + 1];
    bool left_daemons;
    double cpu_ns;
};

struct workloads {
    struct pool *pool;
    LIST(struct workload) all;
    struct pollfd *sockets;
};

static void dismiss(void *argument)
{
    struct workloads *workloads = argument;
    for (size_t i = 0; i < workloads->all.count; i++)
        close(workloads->sockets[i].fd);
    EACH(workload, workloads->all) {
        waitpid(workload->keeper, NULL, 0);
        if (workload->progress)
            munmap((void *)workload->progress, sizeof *workload->progress);
    }
}

static bool launch_keeper(struct workloads *workloads, struct keeper_task task, struct error *err)
{
    SCOPED_POOL(scope);
    int ends[2];
    void *page = NULL;
    if (task.spec->counts_progress) {
        task.progress_fd = pool_fd(scope, memfd_create("progress", MFD_CLOEXEC));
        if (ftruncate(task.progress_fd, sizeof(struct progress_page)) != 0 ||
            (page = mmap(NULL, sizeof(struct progress_page), PROT_READ, MAP_SHARED,
                         task.progress_fd, 0)) == MAP_FAILED)
            return FAIL(err, "cannot share a progress counter: %m");
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(err, "cannot start a workload: %m");
    task.socket = pool_fd(scope, ends[1]);
    pid_t keeper = fork();
    if (keeper == 0)
        keeper_main(task);
    if (keeper < 0) {
        pool_fd(scope, ends[0]);
        return FAIL(err, "cannot start a workload: %m");
    }
    workloads->sockets[task.index] = (struct pollfd){ends[0], POLLIN, 0};
    PUSH(workloads->pool, workloads->all, (struct workload){.keeper = keeper, .progress = page});
    return true;
}

static bool receive(struct workloads *workloads, size_t index, struct error *err)
{
    struct workload *workload = &workloads->all.items[index];
    struct keeper_message message;
    if (recv(workloads->sockets[index].fd, &message, sizeof message, 0) != sizeof message)
        return FAIL(err, "workload %zu: its keeper was killed", index + 1);
    if (message.news == NEWS_FAILED)
        return FAIL(err, "workload %zu: %s", index + 1, message.text);
    if (message.news == NEWS_READY && *message.text)
        workload->cgroup = pool_strdup(workloads->pool, message.text);
    workload->heard[message.news] = true;
    workload->left_daemons = message.left_daemons;
    workload->cpu_ns = message.cpu_ns;
    return true;
}

static bool all_said(const struct workloads *workloads, enum keeper_news news)
{
    EACH(workload, workloads->all)
        if (!workload->heard[news])
            return false;
    return true;
}

/* Returns at the deadline, or when every keeper has said `news`. */
static bool listen_for(struct workloads *workloads, enum keeper_news news, uint64_t deadline_ns,
                       struct error *err)
{
    while (!all_said(workloads, news)) {
        struct timespec pause;
        if (!clock_next_pause(deadline_ns, &pause, err))
            return false;
        int ready = ppoll(workloads->sockets, workloads->all.count, &pause, NULL);
        for (size_t i = 0; ready > 0 && i < workloads->all.count; i++)
            if (workloads->sockets[i].revents && !receive(workloads, i, err))
                return false;
        if (ready == 0 && clock_now_ns() >= deadline_ns)
            break;
    }
    return true;
}

struct workloads *workloads_prepare(struct pool *pool, const struct scenario *scenario, bool repeat,
                                    struct error *err)
{
    struct workloads *workloads = NEW(pool, struct workloads);
    workloads->pool = pool;
    workloads->sockets = NEW_ARRAY(pool, struct pollfd, scenario->workloads.count);
    pool_defer(pool, dismiss, workloads);
    for (size_t i = 0; i < scenario->workloads.count; i++) {
        struct keeper_task task = {&scenario->workloads.items[i],          i,  repeat,
                                   scenario->duration_ns == DURATION_ONCE, -1, -1};
        if (!launch_keeper(workloads, task, err))
            return NULL;
    }
    if (!listen_for(workloads, NEWS_READY, clock_now_ns() + scenario->timeout_ns, err))
        return NULL;
    if (all_said(workloads, NEWS_READY))
        return workloads;
    FAIL(err, "a workload's \"prepare\" did not end within %gs; raise --timeout if it needs longer",
         (double)scenario->timeout_ns / 1e9);
    return NULL;
}

static bool order_all(struct workloads *workloads, char order, struct error *err)
{
    for (size_t i = 0; i < workloads->all.count; i++)
        if (send(workloads->sockets[i].fd, &order, 1, MSG_NOSIGNAL) != 1)
            return FAIL(err, "workload %zu: its keeper was killed", i + 1);
    return true;
}

bool workloads_start(struct workloads *workloads, struct error *err)
{
    return order_all(workloads, ORDER_START, err);
}

bool workloads_wait(struct workloads *workloads, uint64_t deadline_ns, struct error *err)
{
    return workloads->all.count ? listen_for(workloads, NEWS_ENDED, deadline_ns, err)
                                : clock_sleep_until(deadline_ns, err);
}

bool workloads_ended(const struct workloads *workloads)
{
    return workloads->all.count && all_said(workloads, NEWS_ENDED);
}

bool workloads_stop(struct workloads *workloads, struct error *err)
{
    if (!order_all(workloads, ORDER_STOP, err) ||
        !listen_for(workloads, NEWS_STOPPED, clock_now_ns() + STOP_TIMEOUT_NS, err))
        return false;
    return all_said(workloads, NEWS_STOPPED) ||
           FAIL(err, "a workload outlasts SIGKILL; it may be stuck in the kernel");
}

pid_t workloads_keeper(const struct workloads *workloads, size_t index)
{
    return workloads->all.items[index].keeper;
}

bool workloads_have_cgroups(const struct workloads *workloads)
{
    EACH(workload, workloads->all)
        if (!workload->cgroup)
            return false;
    return true;
}

bool workloads_left_daemons(const struct workloads *workloads)
{
    EACH(workload, workloads->all)
        if (workload->left_daemons)
            return true;
    return false;
}

double workloads_total_cpu_ns(const struct workloads *workloads)
{
    double total_ns = 0;
    EACH(workload, workloads->all)
        total_ns += workload->cpu_ns;
    return total_ns;
}

double workloads_progress(const struct workloads *workloads)
{
    double done = NAN;
    EACH(workload, workloads->all) {
        const struct progress_page *page = workload->progress;
        for (size_t lane = 0; page && lane < MIN(page->lanes_taken, PROGRESS_LANES); lane++)
            done = fmax(done, 0) + (double)page->lanes[lane].done;
    }
    return done;
}

double workloads_cpu_ns(const struct workloads *workloads, bool only_with_progress)
{
    double cpu_ns = workloads->all.count ? 0 : NAN;
    EACH(workload, workloads->all)
        if (workload->progress || !only_with_progress)
            cpu_ns += workload->cgroup ? cgroup_cpu_ns(workload->cgroup) : NAN;
    return cpu_ns;
}
