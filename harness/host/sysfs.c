#include "host/sysfs.h"

#include <stdlib.h>

const char *sysfs_path(struct pool *pool, const char *relative)
{
    const char *root = getenv(SYSFS_OVERRIDE);
    return pool_printf(pool, "%s/%s", root ? root : "/sys", relative);
}
