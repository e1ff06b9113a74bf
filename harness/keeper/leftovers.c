#include "keeper/leftovers.h"

#include "base/clock.h"
#include "base/file.h"
#include "host/cgroup.h"
#include "host/procfs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#define PARENT_PREFIX "switchmark-"
#define LONGEST_WAIT_NS (5 * SECOND_NS)
#define PAUSE_US 5000

const char *leftovers_cgroup_folder(struct pool *pool, const char *cgroup_name)
{
    const char *own = cgroup_own(pool);
    return own ? pool_printf(pool, "%s/" PARENT_PREFIX "%d/%s", own, getpid(), cgroup_name) : NULL;
}

static void remove_cgroup(const char *folder)
{
    SCOPED_POOL(pool);
    uint64_t deadline_ns = clock_now_ns() + LONGEST_WAIT_NS;
    while (access(folder, F_OK) == 0 && clock_now_ns() < deadline_ns) {
        /* Before Linux 5.14 a cgroup cannot be killed as one. */
        id_list members = cgroup_kill(folder) ? (id_list){0} : cgroup_processes(pool, folder);
        EACH(member, members)
            kill((pid_t)*member, SIGKILL);
        usleep(PAUSE_US);
        cgroup_remove(folder);
    }
    rmdir(dirname(pool_strdup(pool, folder)));
}

struct sweep {
    uint32_t session;
    id_list killed;
    struct pool *pool;
};

static void kill_if_in_session(const struct procfs_process *process, void *context)
{
    struct sweep *sweep = context;
    if (process->session == sweep->session && !id_list_has(sweep->killed, process->pid) &&
        kill((pid_t)process->pid, SIGKILL) == 0)
        PUSH(sweep->pool, sweep->killed, process->pid);
}

/* A keeper leads a session, whose id cannot pass to another until the keeper is reaped. */
void leftovers_remove(pid_t keeper, const char *cgroup)
{
    SCOPED_POOL(pool);
    struct sweep sweep = {.session = (uint32_t)keeper, .pool = pool};
    struct error ignored;
    if (cgroup)
        remove_cgroup(cgroup);
    for (size_t before = SIZE_MAX; sweep.killed.count != before && procfs_check_own(&ignored);) {
        before = sweep.killed.count;
        procfs_scan(kill_if_in_session, &sweep, &ignored);
    }
}

void leftovers_remove_abandoned(void)
{
    SCOPED_POOL(pool);
    const char *own = cgroup_own(pool);
    int parent = own ? pool_fd(pool, open(own, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) : -1;
    if (parent < 0)
        return;
    /* By its descriptor, since a cgroup's path may hold what a pattern would take for its own. */
    text_list trees =
        file_glob(pool, pool_printf(pool, "/proc/self/fd/%d/" PARENT_PREFIX "*/*/", parent));
    EACH(tree, trees) {
        if (fnmatch("*/" PARENT_PREFIX "+([0-9])/@(workload|agent)-+([0-9])/", *tree,
                    FNM_EXTMATCH) != 0)
            continue;
        int fd = pool_fd(pool, open(*tree, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            remove_cgroup(*tree);
    }
}
