/*
 * Reads cpu.stat across a tree of busy cgroups beneath the workload's own, as a polling
 * exporter does.
 */
#include "load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAVES_PER_BRANCH 4

struct path {
    char text[96];
};

/* Every LEAVES_PER_BRANCH groups share a parent. `file` is "" for the folder itself. */
static struct path path_of(uint64_t group, bool leaf, const char *file)
{
    struct path path;
    unsigned long branch = group / LEAVES_PER_BRANCH;
    if (leaf)
        snprintf(path.text, sizeof path.text, "branch%lu/leaf%lu/%s", branch, (unsigned long)group,
                 file);
    else
        snprintf(path.text, sizeof path.text, "branch%lu/%s", branch, file);
    return path;
}

_Noreturn static void keep_busy(uint64_t group)
{
    int fd = open(path_of(group, true, "cgroup.procs").text, O_WRONLY);
    if (fd < 0 || write(fd, "0", 1) != 1)
        die("joining a cgroup");
    for (;;) {
        burn((20 + 10 * (group % 8)) * MICROSECOND_NS);
        nap(500 * MICROSECOND_NS);
    }
}

static void read_statistics(struct path path)
{
    char text[1024];
    int fd = open(path.text, O_RDONLY);
    if (fd < 0 || read(fd, text, sizeof text) <= 0)
        die(path.text);
    close(fd);
}

_Noreturn static void keep_reading(uint64_t groups, uint64_t period_ns)
{
    for (;;) {
        for (uint64_t group = 0; group < groups; group++) {
            if (group % LEAVES_PER_BRANCH == 0)
                read_statistics(path_of(group, false, "cpu.stat"));
            read_statistics(path_of(group, true, "cpu.stat"));
        }
        nap(period_ns);
    }
}

int mode_cgroup_poll(char **arguments)
{
    const char *own = getenv(CGROUP_VARIABLE);
    uint64_t groups = argument(arguments, 0, 16);
    errno = ENOTSUP;
    if (!own || chdir(own) != 0)
        die("cgroup-poll needs a cgroup of its own, from switchmark on a writable cgroup v2");
    for (uint64_t group = 0; group < groups; group++) {
        for (int leaf = 0; leaf < 2; leaf++)
            if (mkdir(path_of(group, leaf, "").text, 0755) != 0 && errno != EEXIST)
                die("making a cgroup");
        if (in_worker("busy"))
            keep_busy(group);
    }
    for (uint64_t reader = 0; reader < argument(arguments, 1, 2); reader++) {
        if (in_worker("reader")) {
            pin_to(reader);
            keep_reading(groups, argument(arguments, 2, 10000) * MICROSECOND_NS);
        }
    }
    return await_workers();
}
