#include "timeline/input.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/tool.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#define MAGIC_SIZE 8
#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_ONLY (MAX_WBITS + 16)
#define CHUNK_BYTES 65536

/* Each reads its file from standard input, and gives times in nanoseconds. */
static const struct tracer {
    const char *magic;
    const char *command;
} tracers[] = {
    {"PERFILE2", "perf script --force --ns --hide-call-graph --show-lost-events -i /dev/stdin"},
    {"\x17\x08"
     "Dtrac",
     "trace-cmd report -t -i /dev/stdin"},
};

/* A stream that is read through one of the functions below. */
struct filter {
    struct pool *pool;
    const char **problem;
    bool has_printed; /* of a tracer */
    FILE *from;
    unsigned char bytes[CHUNK_BYTES]; /* taken from it, and not yet used */
    size_t count;
    size_t used;
    z_stream zip;
    bool in_member;
    const char *program;
    struct tool *tracer;
};

static FILE *stream_of(struct filter *filter, cookie_read_function_t *read)
{
    return pool_stream(filter->pool,
                       fopencookie(filter, "r", (cookie_io_functions_t){.read = read}));
}

static ssize_t read_plain(void *cookie, char *out, size_t size)
{
    struct filter *filter = cookie;
    size_t count = MIN(size, filter->count - filter->used);
    memcpy(out, filter->bytes + filter->used, count);
    filter->used += count;
    count += fread(out + count, 1, size - count, filter->from);
    return !count && ferror(filter->from) ? -1 : (ssize_t)count;
}

static ssize_t report(struct filter *filter, const char *problem)
{
    *filter->problem = *filter->problem ? *filter->problem : problem;
    return -1;
}

static ssize_t read_gzip(void *cookie, char *out, size_t size)
{
    struct filter *filter = cookie;
    z_stream *zip = &filter->zip;
    zip->next_out = (Bytef *)out;
    zip->avail_out = (uInt)(size = MIN(size, CHUNK_BYTES));
    while (zip->avail_out == size) {
        if (!zip->avail_in) {
            zip->next_in = filter->bytes;
            zip->avail_in = (uInt)fread(filter->bytes, 1, CHUNK_BYTES, filter->from);
        }
        if (!zip->avail_in && !filter->in_member && !ferror(filter->from))
            return 0;
        int code = inflate(zip, Z_NO_FLUSH);
        filter->in_member = code != Z_STREAM_END;
        if (code == Z_STREAM_END)
            inflateReset(zip);
        else if (code != Z_OK)
            return report(filter, pool_printf(filter->pool, "damaged gzip: %s",
                                              zip->msg ? zip->msg : "it ends too soon"));
    }
    return (ssize_t)(size - zip->avail_out);
}

static void end_gzip(void *zip)
{
    inflateEnd(zip);
}

static ssize_t read_tracer(void *cookie, char *out, size_t size)
{
    struct filter *filter = cookie;
    ssize_t count = TEMP_FAILURE_RETRY(read(filter->tracer->output_fd, out, size));
    filter->has_printed = filter->has_printed || count != 0;

    /* trace-cmd exits with 0 from a file that it cannot open. */
    if (count != 0 || (tool_succeeds(filter->tracer) && filter->has_printed))
        return count;
    return report(
        filter, pool_printf(filter->pool, "%s cannot read events from it, so it may be damaged: %s",
                            filter->program, tool_complaint(filter->pool, filter->tracer)));
}

/* A tracer seeks in its file, so what comes from a pipe or from gzip is copied first. */
static FILE *seekable(struct filter *filter, struct error *err)
{
    if (fileno(filter->from) >= 0 && lseek(fileno(filter->from), 0, SEEK_SET) == 0)
        return filter->from;
    char chunk[CHUNK_BYTES];
    FILE *copy = file_temporary(filter->pool, err);
    ssize_t count = 0;
    while (copy && !ferror(copy) && (count = read_plain(filter, chunk, sizeof chunk)) > 0)
        fwrite(chunk, 1, (size_t)count, copy);
    if (!copy || (count < 0 &&
                  !REJECT(err, "%s", *filter->problem ? *filter->problem : "it cannot be read")))
        return NULL;
    return stream_flush(copy) || FAIL(err, "cannot write a temporary file: %m") ? copy : NULL;
}

static FILE *run_tracer(struct filter *filter, const struct tracer *tracer, struct error *err)
{
    text_list words = parse_split(filter->pool, tracer->command, ' ');
    filter->program = *words.items;
    if (!tool_is_installed(filter->program)) {
        REJECT(err, "this is a binary file of %s; install that to read it", filter->program);
        return NULL;
    }

    FILE *file = seekable(filter, err);
    if (!file)
        return NULL;
    struct tool_options options = {.words = words, .input_fd = fileno(file), .output_fd = -1};
    filter->tracer = tool_start(filter->pool, options, err);
    return filter->tracer ? stream_of(filter, read_tracer) : NULL;
}

static FILE *decode(struct pool *pool, FILE *stream, bool may_be_gzip, const char **problem,
                    struct error *err)
{
    struct filter *filter = NEW(pool, struct filter);
    filter->pool = pool;
    filter->problem = problem;
    filter->from = stream;
    filter->count = fread(filter->bytes, 1, MAGIC_SIZE, stream);
    for (size_t i = 0; i < COUNT_OF(tracers); i++)
        if (text_starts((const char *)filter->bytes, tracers[i].magic))
            return run_tracer(filter, &tracers[i], err);
    if (!may_be_gzip || !text_starts((const char *)filter->bytes, GZIP_MAGIC))
        return stream_of(filter, read_plain);
    filter->zip = (z_stream){.next_in = filter->bytes, .avail_in = (uInt)filter->count};
    inflateInit2(&filter->zip, GZIP_ONLY);
    pool_defer(pool, end_gzip, &filter->zip);
    return decode(pool, stream_of(filter, read_gzip), false, problem, err);
}

FILE *input_decode(struct pool *pool, FILE *stream, const char **problem, struct error *err)
{
    return decode(pool, stream, true, problem, err);
}
