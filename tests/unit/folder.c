/* Checkpoints in a result's folder. tests/cli/folders.bats has what a command can show. */
#include "report/folder.h"
#include "base/file.h"
#include "result/store.h"
#include "support.h"

static struct result result_of(int64_t seed)
{
    struct result result;
    shape_blank(&result_shape, &result);
    result.schema = RESULT_SCHEMA;
    result.seed = seed;
    return result;
}

static struct result stored(struct pool *pool, const char *folder, const char *subfolder)
{
    struct error err;
    struct result result;
    const char *path = pool_printf(pool, "%s/%s", folder, subfolder);
    cr_assert(result_load(pool, path, &result, &err), "%s", err.message);
    return result;
}

/* As a run does that is killed after saving each of these seeds. */
static void checkpoint_each(const char *path, bool overwrite, int64_t first, int64_t last)
{
    SCOPED_POOL(pool);
    struct error err;
    struct folder folder;
    cr_assert(folder_claim(pool, path, overwrite, &folder, &err), "%s", err.message);

    for (int64_t seed = first; seed <= last; seed++) {
        struct result result = result_of(seed);
        cr_assert(folder_save(&folder, &result, &err), "%s", err.message);
    }
}

Test(folder, keeps_an_earlier_result_through_many_checkpoints)
{
    SCOPED_POOL(pool);
    struct error err;
    const char *path = file_temporary_directory(pool, &err);
    struct result earlier = result_of(100);
    earlier.complete = true;
    cr_assert(result_save(&earlier, pool_printf(pool, "%s/result.json", path), &err));
    write_file(path, "unfinished/report.md", "of a run that was interrupted");

    checkpoint_each(path, true, 1, 20);

    struct result saved = stored(pool, path, "unfinished");
    cr_expect(saved.seed == 20 && !saved.complete);
    EXPECT_EQUAL(stored(pool, path, ".").seed, 100);
    EXPECT_EQUAL(file_list(pool, path).count, 2);
    EXPECT_EQUAL(file_list(pool, pool_printf(pool, "%s/unfinished", path)).count, 1);
}

Test(folder, moves_each_killed_run_aside_for_the_next)
{
    SCOPED_POOL(pool);
    struct error err;
    const char *path = file_temporary_directory(pool, &err);

    for (int64_t seed = 1; seed <= 3; seed++)
        checkpoint_each(path, false, seed, seed);

    EXPECT_EQUAL(stored(pool, path, "killed").seed, 1);
    EXPECT_EQUAL(stored(pool, path, "killed-2").seed, 2);
    EXPECT_EQUAL(stored(pool, path, ".").seed, 3);
}
