#include "host/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static text_list lines_of(struct pool *pool, const char *path)
{
    const char *text = file_text(pool, path);
    return parse_split(pool, text ? text : "", '\n');
}

static bool is_cgroup(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC;
}

struct mount {
    const char *folder;
    const char *path; /* of the cgroup that is mounted there; "" for the root */
};

typedef LIST(struct mount) mount_list;

/* A container may have only a subtree mounted. */
static mount_list mounts_of(struct pool *pool)
{
    enum { ROOT = 3, MOUNT_POINT = 4 };
    text_list lines = lines_of(pool, "/proc/self/mountinfo");
    mount_list mounts = {0};
    EACH(line, lines) {
        if (!strstr(*line, " - cgroup2 "))
            continue;
        text_list fields = parse_split(pool, *line, ' ');
        const char *root = text_equal(fields.items[ROOT], "/") ? "" : fields.items[ROOT];
        PUSH(pool, mounts, (struct mount){fields.items[MOUNT_POINT], root});
    }
    return mounts;
}

static const char *folder_of(struct pool *pool, const char *path)
{
    mount_list mounts = mounts_of(pool);
    EACH(mount, mounts) {
        if (!text_starts(path, mount->path))
            continue;
        const char *folder = pool_printf(pool, "%s/%s", mount->folder, path + strlen(mount->path));
        if (is_cgroup(folder))
            return folder;
    }
    return NULL;
}

const char *cgroup_mount(struct pool *pool, const char **path)
{
    mount_list mounts = mounts_of(pool);
    const struct mount *widest = NULL;
    EACH(mount, mounts)
        if (is_cgroup(mount->folder) && (!widest || strlen(mount->path) < strlen(widest->path)))
            widest = mount;
    if (!widest)
        return NULL;

    *path = widest->path;
    return widest->folder;
}

const char *cgroup_own(struct pool *pool)
{
    text_list lines = lines_of(pool, "/proc/self/cgroup");
    EACH(line, lines)
        if (text_starts(*line, "0::"))
            return folder_of(pool, *line + strlen("0::"));
    return NULL;
}

bool cgroup_find(struct pool *pool, const char *path, const char **folder, uint64_t *id,
                 struct error *err)
{
    struct stat status;
    *folder = is_cgroup(path) ? path : folder_of(pool, path);
    if (!*folder || stat(*folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return REJECT(err, "%s is not a cgroup in the v2 hierarchy", path);
    *id = status.st_ino;
    return true;
}

double cgroup_cpu_ns(const char *folder)
{
    SCOPED_POOL(pool);
    return file_number(pool_printf(pool, "%s/cpu.stat", folder), "usage_usec ") * 1000;
}

/* The cgroup and all beneath it, each after its children. */
static text_list folders_from(struct pool *pool, const char *folder)
{
    text_list folders = {0};
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
    if (!walk)
        return folders;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
        if (entry->fts_info == FTS_DP)
            PUSH(pool, folders, pool_strdup(pool, entry->fts_path));
    fts_close(walk);
    return folders;
}

void cgroup_remove(const char *folder)
{
    SCOPED_POOL(pool);
    text_list folders = folders_from(pool, folder);
    EACH(each, folders)
        rmdir(*each);
}

id_list cgroup_processes(struct pool *pool, const char *folder)
{
    SCOPED_POOL(scope);
    text_list folders = folders_from(scope, folder);
    id_list pids = {0};
    EACH(each, folders) {
        text_list lines = lines_of(scope, pool_printf(scope, "%s/cgroup.procs", *each));
        EACH(line, lines) {
            uint32_t pid = (uint32_t)strtoul(*line, NULL, 10);
            if (pid)
                PUSH(pool, pids, pid);
        }
    }
    return pids;
}

void cgroup_walk(const char *folder, void (*visit)(uint64_t id, const char *path, void *context),
                 void *context)
{
    SCOPED_POOL(pool);
    text_list folders = folders_from(pool, folder);
    size_t length = folders.count ? strlen(folders.items[folders.count - 1]) : 0;
    struct stat status;
    EACH(each, folders)
        if (stat(*each, &status) == 0)
            visit(status.st_ino, *each + length + strspn(*each + length, "/"), context);
}

bool cgroup_kill(const char *folder)
{
    SCOPED_POOL(pool);
    int fd = pool_fd(pool, open(pool_printf(pool, "%s/cgroup.kill", folder), O_WRONLY | O_CLOEXEC));
    return write(fd, "1", 1) == 1;
}

bool cgroup_freeze(const char *folder, bool frozen)
{
    SCOPED_POOL(pool);
    int control =
        pool_fd(pool, open(pool_printf(pool, "%s/cgroup.freeze", folder), O_WRONLY | O_CLOEXEC));
    if (write(control, frozen ? "1" : "0", 1) != 1)
        return false;

    /* The kernel puts off its notices on this file by 10 ms, in which the CPUs would be idle. */
    const char *events = pool_printf(pool, "%s/cgroup.events", folder);
    uint64_t deadline_ns = clock_now_ns() + SECOND_NS;
    while (frozen && file_number(events, "frozen") == 0 && clock_now_ns() < deadline_ns)
        usleep(200);
    return true;
}
