#include "keeper/tree.h"

#include "base/file.h"
#include "base/text.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define LOAD_PROGRAM "switchmark-load"

const char *tree_find_program(struct pool *pool, const char *name, const char *directory)
{
    char own[PATH_MAX] = "";
    const char *beside = NULL;
    if (text_equal(name, LOAD_PROGRAM) && readlink("/proc/self/exe", own, sizeof own - 1) > 0)
        beside = file_find_program(pool, pool_printf(pool, "%s/" LOAD_PROGRAM, dirname(own)), NULL);
    return beside ? beside : file_find_program(pool, name, directory);
}

static bool mentions_scratch(text_list words)
{
    EACH(word, words)
        if (strstr(*word, SCRATCH))
            return true;
    return false;
}

bool tree_needs_scratch(const struct tree_spec *spec)
{
    return mentions_scratch(spec->run) || mentions_scratch(spec->prepare) ||
           (spec->directory && strstr(spec->directory, SCRATCH));
}
