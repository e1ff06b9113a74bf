#include "report/gnuplot.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool run_gnuplot(const char *program, const char *folder, const char *script, int output_fd)
{
    /* -d skips the user's start-up file. */
    const char *arguments[] = {program, "-d", script, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = -1;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(&child, program, &actions, NULL, (char *const *)arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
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
    } else if (!run_gnuplot(program, folder, pool_printf(scope, "%s.gp", name),
                            fileno(image->stream))) {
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
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *script = pool_printf(pool, "%s/%s", folder, entry->d_name);
        const char *first_line = pool_printf(pool, "# gnuplot %s > ", entry->d_name);
        if (fnmatch("[0-9][0-9]*-*.gp", entry->d_name, 0) != 0 ||
            !text_equal(file_beginning(pool, script, strlen(first_line)), first_line))
            continue;
        int stem = (int)(strlen(script) - strlen("gp"));
        unlink(pool_printf(pool, "%.*sdat", stem, script));
        unlink(pool_printf(pool, "%.*ssvg", stem, script));
        unlink(script);
    }
    closedir(listing);
}
