#include "support.h"

#include "base/file.h"
#include "host/sysfs.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

void write_file(const char *folder, const char *name, const char *content)
{
    SCOPED_POOL(pool);
    struct error err;
    const char *path = pool_printf(pool, "%s/%s", folder, name);
    cr_assert(file_make_directory(dirname(pool_strdup(pool, path)), &err));
    struct output *output = output_open(pool, path, &err);
    cr_assert(output && fputs(content, output->stream) != EOF && output_commit(output, &err));
}

const char *supply_sysfs(struct pool *pool)
{
    struct error err;
    const char *folder = file_temporary_directory(pool, &err);
    cr_assert(folder && setenv(SYSFS_OVERRIDE, folder, true) == 0);
    return folder;
}

const char *test_objects_folder(struct pool *pool)
{
    return dirname(realpath("/proc/self/exe", pool_alloc(pool, PATH_MAX, 1)));
}
