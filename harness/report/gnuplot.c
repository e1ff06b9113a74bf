#include "report/gnuplot.h"

#include "base/file.h"
#include "base/text.h"
#include "base/tool.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* Its output goes through us, since gnuplot does not say when a write has failed. */
static bool run_gnuplot(const char *folder, const char *script, FILE *image, struct error *err)
{
    SCOPED_POOL(pool);
    /* -d skips the user's start-up file. */
    const char *words[] = {"gnuplot", "-d", script};
    struct tool *gnuplot = tool_start(
        pool, (struct tool_options){{words, COUNT_OF(words), 0}, folder, -1, -1, 0}, err);
    if (!gnuplot)
        return false;

    char chunk[BUFSIZ];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(gnuplot->output_fd, chunk, sizeof chunk))) > 0)
        fwrite(chunk, 1, (size_t)count, image);
    return tool_succeeds(gnuplot) ||
           FAIL(err, "gnuplot failed on %s: %s", script, tool_complaint(pool, gnuplot));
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

    if (!run_gnuplot(folder, pool_printf(scope, "%s.gp", name), image->stream, err))
        return true;
    if (!output_commit(image, err))
        return false;
    *svg = file_text(pool, svg_path);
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
