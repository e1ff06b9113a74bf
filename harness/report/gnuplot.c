#include "report/gnuplot.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its output goes through us, since gnuplot does not say when a write has failed. */
static bool run_gnuplot(const char *program, const char *folder, const char *script, FILE *image)
{
    SCOPED_POOL(pool);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pool_fd(pool, ends[0]);

    /* -d skips the user's start-up file. */
    const char *arguments[] = {program, "-d", script, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int failure = posix_spawn(&child, program, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure)
        return false;

    char chunk[BUFSIZ];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(ends[0], chunk, sizeof chunk))) > 0)
        fwrite(chunk, 1, (size_t)count, image);

    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0;
}

bool gnuplot_render(struct pool *pool, const struct plot *plot, const char *folder,
                    const char *name, const char **svg, struct error *err)
{
    SCOPED_POOL(scope);
    const char *svg_path = pool_printf(scope, "%s/%s.svg", folder, name);
    struct output *data = output_open(scope, pool_printf(scope, "%s/%s.dat", folder, name), err);
    struct output *script =
        data ? output_open(scope, pool_printf(scope, "%s/%s.gp", folder, name), err) : NULL;
    struct output *image = script ? output_open(scope, svg_path, err) : NULL;
    *svg = NULL;
    if (!image)
        return false;
    plot_write_data(data->stream, plot);
    plot_write_script(script->stream, plot, name);
    if (!output_commit(data, err) || !output_commit(script, err))
        return false;

    const char *program = file_find_program(scope, "gnuplot", NULL);
    if (!program) {
        FAIL(err, "gnuplot is not installed");
    } else if (!run_gnuplot(program, folder, pool_printf(scope, "%s.gp", name), image->stream)) {
        FAIL(err, "gnuplot failed on %s.gp", name);
    } else {
        if (!output_commit(image, err))
            return false;
        *svg = file_text(pool, svg_path);
    }
    return true;
}

void gnuplot_remove_figures(const char *folder)
{
    SCOPED_POOL(pool);
    text_list names = file_list(pool, folder);
    EACH(name, names) {
        const char *script = pool_printf(pool, "%s/%s", folder, *name);
        const char *first_line = pool_printf(pool, "# gnuplot %s > ", *name);
        if (fnmatch("[0-9][0-9]*-*.gp", *name, 0) != 0 ||
            !text_equal(file_beginning(pool, script, strlen(first_line)), first_line))
            continue;
        int stem = (int)(strlen(script) - strlen("gp"));
        unlink(pool_printf(pool, "%.*sdat", stem, script));
        unlink(pool_printf(pool, "%.*ssvg", stem, script));
        unlink(script);
    }
}
