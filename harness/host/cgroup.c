#include "host/cgroup.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#include <ftw.h>
#include <linux/magic.h>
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

/* A container may have only a subtree mounted. */
static const char *folder_of(struct pool *pool, const char *path)
{
    enum { ROOT = 3, MOUNT_POINT = 4 };
    text_list mounts = lines_of(pool, "/proc/self/mountinfo");
    EACH(mount, mounts) {
        if (!strstr(*mount, " - cgroup2 "))
            continue;
        text_list fields = parse_split(pool, *mount, ' ');
        const char *root = text_equal(fields.items[ROOT], "/") ? "" : fields.items[ROOT];
        if (!text_starts(path, root))
            continue;
        const char *folder =
            pool_printf(pool, "%s/%s", fields.items[MOUNT_POINT], path + strlen(root));
        if (is_cgroup(folder))
            return folder;
    }
    return NULL;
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

static int remove_folder(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)walk;
    if (kind == FTW_DP)
        rmdir(path);
    return 0;
}

void cgroup_remove(const char *folder)
{
    nftw(folder, remove_folder, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
