#include "timeline/input.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/tool.h"
#include "timeline/file_kinds.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_ONLY (MAX_WBITS + 16)
#define CHUNK_BYTES 65536
/* LTTng puts a trace beneath a host, a session and a domain. */
#define DEEPEST_TRACE 6

/* Each takes its file as the last word, and gives times in nanoseconds. */
static const struct tracer {
    const char *magic;
    const char *command;
    const char *without_switches;
    bool says_losses_aside; /* on standard error */
} perf = {"PERFILE2",
          "perf script --force --ns --hide-call-graph --show-lost-events --show-switch-events -i",
          "this is a perf.data with no switches of whole CPUs; record it with perf record -a -e "
          "sched:sched_switch",
          false},
  trace_cmd =
      {"\x17\x08"
       "Dtrac",
       "trace-cmd report -t -i",
       "this is a trace.dat with no switches; record it with trace-cmd record -e sched_switch",
       false},
  babeltrace = {NULL, "babeltrace2 --clock-seconds --no-delta --color=never",
                "this is an LTTng trace with no switches; record it after lttng enable-event "
                "--kernel sched_switch",
                true};

/* A stream that is read through one of the functions below. */
struct filter {
    struct pool *pool;
    struct input *input;
    bool has_printed; /* of a tracer */
    FILE *from;
    unsigned char bytes[CHUNK_BYTES]; /* taken from it, and not yet used */
    size_t count;
    size_t used;
    z_stream zip;
    bool in_member;
    const char *program;
    const struct tracer *kind;
    struct tool *tracer;
    off_t errors_read;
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
    if (!filter->input->problem)
        filter->input->problem = problem;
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

    if (count != 0)
        return count;

    /* trace-cmd exits with 0 from a file that it cannot open. */
    if (!tool_succeeds(filter->tracer) || (!filter->has_printed && filter->kind == &trace_cmd))
        return report(filter,
                      pool_printf(filter->pool,
                                  "%s cannot read events from it, so it may be damaged: %s",
                                  filter->program, tool_complaint(filter->pool, filter->tracer)));
    if (!filter->kind->says_losses_aside)
        return 0;

    count = pread(filter->tracer->errors_fd, out, size, filter->errors_read);
    filter->errors_read += MAX(count, 0);
    return count;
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
    if (!copy ||
        (count < 0 &&
         !REJECT(err, "%s", filter->input->problem ? filter->input->problem : "it cannot be read")))
        return NULL;
    return stream_flush(copy) || FAIL(err, "cannot write a temporary file: %m") ? copy : NULL;
}

/* With `folder` NULL, it reads the filter's stream. */
static bool run_tracer(struct filter *filter, const struct tracer *tracer, const char *folder,
                       struct error *err)
{
    struct tool_options options = {parse_split(filter->pool, tracer->command, ' '), .input_fd = -1,
                                   .output_fd = -1};
    filter->kind = tracer;
    filter->program = *options.words.items;
    if (!tool_is_installed(filter->program))
        return REJECT(err, "this is a %s %s; install that to read it",
                      folder ? "folder for" : "binary file of", filter->program);

    FILE *file = folder ? NULL : seekable(filter, err);
    if (!folder && !file)
        return false;
    options.input_fd = file ? fileno(file) : -1;
    PUSH(filter->pool, options.words, folder ? file_resolve(filter->pool, folder) : "/dev/stdin");

    filter->tracer = tool_start(filter->pool, options, err);
    filter->input->stream = stream_of(filter, read_tracer);
    filter->input->without_switches = tracer->without_switches;
    return filter->tracer != NULL;
}

static struct filter *new_filter(struct pool *pool, struct input *input)
{
    struct filter *filter = NEW(pool, struct filter);
    filter->pool = pool;
    filter->input = input;
    return filter;
}

static bool decode(struct pool *pool, FILE *stream, bool may_be_gzip, struct input *input,
                   struct error *err)
{
    struct filter *filter = new_filter(pool, input);
    filter->from = stream;
    filter->count = fread(filter->bytes, 1, FILE_KIND_BYTES, stream);

    struct bytes beginning = {(char *)filter->bytes, filter->count};
    if (text_starts(beginning.data, perf.magic))
        return run_tracer(filter, &perf, NULL, err);
    if (text_starts(beginning.data, trace_cmd.magic))
        return run_tracer(filter, &trace_cmd, NULL, err);
    if (may_be_gzip && text_starts(beginning.data, GZIP_MAGIC)) {
        filter->zip = (z_stream){.next_in = filter->bytes, .avail_in = (uInt)filter->count};
        inflateInit2(&filter->zip, GZIP_ONLY);
        pool_defer(pool, end_gzip, &filter->zip);
        return decode(pool, stream_of(filter, read_gzip), false, input, err);
    }

    if (file_kind_unreadable(beginning))
        return REJECT(err, "this is %s", file_kind_unreadable(beginning));
    input->is_perfetto = file_kind_is_perfetto(beginning);
    input->stream = stream_of(filter, read_plain);
    return true;
}

struct input *input_of_stream(struct pool *pool, FILE *stream, struct error *err)
{
    struct input *input = NEW(pool, struct input);
    return decode(pool, stream, true, input, err) ? input : NULL;
}

static bool holds_lttng_trace(const char *folder, int depth)
{
    SCOPED_POOL(pool);
    text_list names = file_list(pool, folder);
    EACH(name, names)
        if (text_equal(*name, "metadata") ||
            (depth < DEEPEST_TRACE &&
             holds_lttng_trace(pool_printf(pool, "%s/%s", folder, *name), depth + 1)))
            return true;
    return false;
}

struct input *input_of_folder(struct pool *pool, const char *path, struct error *err)
{
    struct input *input = NEW(pool, struct input);
    const char *header =
        file_beginning(pool, pool_printf(pool, "%s/data", path), strlen(perf.magic));
    const struct tracer *tracer = text_equal(header, perf.magic) ? &perf : &babeltrace;
    if (access(path, R_OK | X_OK) != 0) {
        REJECT(err, "%m");
        return NULL;
    }
    if (tracer == &babeltrace && !holds_lttng_trace(path, 0)) {
        REJECT(err,
               "this folder holds neither an LTTng trace nor the data of perf record --threads");
        return NULL;
    }
    return run_tracer(new_filter(pool, input), tracer, path, err) ? input : NULL;
}
