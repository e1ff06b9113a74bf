#include "report/gnuplot.h"

#include "base/file.h"
#include "base/text.h"
#include "base/tool.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* Its output goes through us, since gnuplot does not say when a write has failed. */
static bool run_gnuplot(const char *folder, const char *script, enum image_kind kind, FILE *image,
                        struct error *err)
{
    SCOPED_POOL(pool);
    /* -d skips the user's start-up file. */
    const char *words[] = {"gnuplot", "-d", "-e", kind == IMAGE_PDF ? "pdf=1" : "svg=1", script};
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

bool gnuplot_prepare(const struct plot *plot, const char *folder, const char *name,
                     struct error *err)
{
    SCOPED_POOL(pool);
    struct output *data = output_open(pool, pool_printf(pool, "%s/%s.dat", folder, name), err);
    struct output *script =
        data ? output_open(pool, pool_printf(pool, "%s/%s.gp", folder, name), err) : NULL;
    if (!script)
        return false;

    plot_write_data(data->stream, plot);
    plot_write_script(script->stream, plot, name);
    return output_commit(data, err) && output_commit(script, err);
}

bool gnuplot_draw(struct pool *pool, const char *folder, const char *name, enum image_kind kind,
                  const char **path, struct error *err)
{
    SCOPED_POOL(scope);
    const char *target =
        pool_printf(pool, "%s/%s.%s", folder, name, kind == IMAGE_PDF ? "pdf" : "svg");
    struct output *image = output_open(scope, target, err);
    *path = NULL;
    if (!image)
        return false;
    if (!run_gnuplot(folder, pool_printf(scope, "%s.gp", name), kind, image->stream, err))
        return true;

    *path = target;
    return output_commit(image, err);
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
        unlink(pool_printf(pool, "%.*spdf", stem, script));
        unlink(script);
    }
}
