#include "host/process_set.h"

#include "base/clock.h"
#include "base/file.h"
#include "host/cgroup.h"
#include "host/procfs.h"

#include <math.h>
#include <unistd.h>

struct process_list {
    struct pool *pool;
    LIST(struct procfs_process) all;
};

static void keep_process(const struct procfs_process *process, void *context)
{
    struct process_list *list = context;
    PUSH(list->pool, list->all, *process);
}

/* The root comes first. Empty if it has gone. */
static struct process_list tree_of(struct pool *pool, uint32_t root)
{
    struct process_list host = {.pool = pool};
    struct process_list tree = {.pool = pool};
    struct error ignored;
    procfs_scan(keep_process, &host, &ignored);
    EACH(process, host.all)
        if (process->pid == root)
            keep_process(process, &tree);
    for (size_t i = 0; i < tree.all.count && tree.all.count <= host.all.count; i++)
        EACH(process, host.all)
            if (process->parent == tree.all.items[i].pid)
                keep_process(process, &tree);
    return tree;
}

id_list process_set_members(struct pool *pool, struct process_set set)
{
    if (set.cgroup)
        return cgroup_processes(pool, set.cgroup);
    SCOPED_POOL(scope);
    struct process_list tree = tree_of(scope, set.root);
    id_list pids = {0};
    for (size_t i = set.leaves_out_root; i < tree.all.count; i++)
        PUSH(pool, pids, tree.all.items[i].pid);
    return pids;
}

/* A process's clock is exact, where /proc counts in ticks. */
double process_set_cpu_ns(struct process_set set)
{
    if (set.cgroup)
        return cgroup_cpu_ns(set.cgroup);
    SCOPED_POOL(pool);
    struct process_list tree = tree_of(pool, set.root);
    double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    double cpu_ns = tree.all.count ? 0 : NAN;
    EACH(process, tree.all) {
        clockid_t clock = 0;
        cpu_ns += (double)process->reaped_ticks * tick_ns;
        if ((process->pid != set.root || !set.leaves_out_root) &&
            clock_getcpuclockid((pid_t)process->pid, &clock) == 0)
            cpu_ns += (double)clock_read_ns(clock);
    }
    return cpu_ns;
}

double processes_peak_bytes(id_list pids)
{
    SCOPED_POOL(pool);
    double kibibytes = 0;
    EACH(pid, pids)
        kibibytes += fmax(file_number(pool_printf(pool, "/proc/%u/status", *pid), "VmHWM:"), 0);
    return kibibytes * 1024;
}
