#include "host/sysfs.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mount.h>

const char *sysfs_path(struct pool *pool, const char *relative)
{
    const char *root = getenv(SYSFS_OVERRIDE);
    return pool_printf(pool, "%s/%s", root ? root : "/sys", relative);
}

static double switch_id_beneath(struct pool *pool, const char *root)
{
    return file_number(pool_printf(pool, "%s/events/sched/sched_switch/id", root), NULL);
}

int tracefs_switch_id(void)
{
    SCOPED_POOL(pool);
    double id = switch_id_beneath(pool, "/sys/kernel/tracing");
    if (isnan(id)) {
        int context = pool_fd(pool, fsopen("tracefs", FSOPEN_CLOEXEC));
        if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
            return -1;
        int detached = pool_fd(pool, fsmount(context, FSMOUNT_CLOEXEC, 0));
        id = switch_id_beneath(pool, pool_printf(pool, "/proc/self/fd/%d", detached));
    }
    return isnan(id) ? -1 : (int)id;
}
