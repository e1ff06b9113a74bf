#include "keeper/output.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PIPEFUL 65536
#define QUOTED_BYTES 2048
#define QUOTED_LINES 10
#define MEASURED_BYTES (1 << 20)

struct output {
    const struct keeper_task *task;
    int fd;
    size_t kept; /* at least this much of the end */
    size_t length;
    char *text; /* with room for twice that, and a pipeful */
};

struct output *output_new(struct pool *pool, const struct keeper_task *task, int fd)
{
    struct output *output = NEW(pool, struct output);
    size_t kept = task->reads_measures ? MEASURED_BYTES : QUOTED_BYTES;
    *output = (struct output){task, fd, kept, 0, pool_alloc(pool, 2 * kept + PIPEFUL + 1, 1)};
    return output;
}

void output_read(struct output *output)
{
    if (output->length > 2 * output->kept) {
        memmove(output->text, output->text + output->length - output->kept, output->kept);
        output->length = output->kept;
    }

    char *fresh = output->text + output->length;
    ssize_t got = read(output->fd, fresh, PIPEFUL);
    for (ssize_t i = 0; i < got; i++)
        if (!fresh[i])
            fresh[i] = ' ';
    output->length += (size_t)MAX(got, 0);
    output->text[output->length] = '\0';
}

void output_forget(struct output *output)
{
    output_read(output);
    output->text[output->length = 0] = '\0';
}

static const char *last_bytes(struct output *output, size_t count)
{
    output_read(output);
    return output->text + output->length - MIN(output->length, count);
}

bool output_read_measures(struct output *output, struct measure_reading *readings,
                          struct error *err)
{
    SCOPED_POOL(pool);
    char *lines = pool_strdup(pool, last_bytes(output, MEASURED_BYTES));
    for (char *at = lines; (at = strchr(at, '\r'));)
        *at = '\n';

    EACH(measure, output->task->spec->measures)
        if (!measure_read(measure, lines, readings++, err))
            return false;
    return true;
}

const char *output_quotation(struct pool *pool, struct output *output)
{
    text_list secrets = output->task->spec->secrets;
    const char *tail = last_bytes(output, QUOTED_BYTES);
    EACH(secret, secrets)
        tail = text_replace(pool, tail, keeper_fill_in(pool, output->task, *secret), "[hidden]");

    /* A line whose beginning has been dropped could hold the end of a secret. */
    text_list lines = parse_split(pool, tail, '\n');
    size_t first = output->length >= QUOTED_BYTES && secrets.count;
    text_list shown = {0};
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : first;
         i < lines.count; i++)
        if (*lines.items[i])
            PUSH(pool, shown, text_shorten(pool, text_printable(pool, lines.items[i]), 200));

    if (!shown.count)
        return "";
    return pool_printf(pool, "; its last output:\n  %s", text_join(pool, shown, "\n  "));
}
