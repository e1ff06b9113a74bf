#include "timeline/writer.h"

#include "base/file.h"
#include "base/text.h"
#include "result/store.h"
#include "timeline/format.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_TARGET 65536
#define LONGEST_RECORD 256

struct timeline_writer {
    struct pool *pool;
    const char *path;
    int fd;
    int failure;          /* errno of the first write that failed */
    const char *replaced; /* the earlier file, whose place `path` takes once it is whole; or NULL */
    uint64_t bytes;
    size_t counter_count;
    uint64_t time_ns;
    LIST(uint64_t) runtimes_ns;
    __u64 readings[TIMELINE_CPU_LIMIT][COUNTER_MAX];
    size_t used;
    unsigned char block[BLOCK_TARGET + LONGEST_RECORD];
};

static void remove_if_empty(void *argument)
{
    const struct timeline_writer *writer = argument;
    if (!writer->bytes)
        unlink(writer->path);
}

static bool open_device(struct timeline_writer *writer, struct error *err)
{
    writer->fd = pool_fd(writer->pool, open(writer->path, O_WRONLY | O_CLOEXEC));
    return writer->fd >= 0 || FAIL(err, "cannot write %s: %m", writer->path);
}

static bool create_file(struct timeline_writer *writer, struct error *err)
{
    writer->fd = pool_fd(writer->pool, file_create(writer->path));
    if (writer->fd < 0)
        return FAIL(err, "cannot write %s: %m", writer->path);
    if (!file_lock(writer->pool, writer->path, err))
        return false;

    pool_defer(writer->pool, remove_if_empty, writer);
    return true;
}

/* Only the holder of the earlier file's lock touches the unfinished one. */
static bool create_successor(struct timeline_writer *writer, mode_t mode, struct error *err)
{
    struct pool *pool = writer->pool;
    if (!file_lock(pool, writer->path, err))
        return false;
    writer->replaced = file_resolve(pool, writer->path);
    writer->path = pool_printf(pool, "%s.unfinished", writer->replaced);

    struct stat left;
    const char *beginning = file_beginning(pool, writer->path, FORMAT_MAGIC_SIZE);
    if (stat(writer->path, &left) == 0 && (!left.st_size || text_starts(beginning, FORMAT_MAGIC)))
        unlink(writer->path);

    if (!create_file(writer, err))
        return false;
    fchmod(writer->fd, mode & ACCESSPERMS);
    return true;
}

static bool open_file(struct timeline_writer *writer, bool overwrite, struct error *err)
{
    const char *path = writer->path;
    struct stat status;
    if (text_equal(path, "-") || text_equal(path, "/dev/stdout"))
        return REJECT(err, "a timeline cannot go to standard output; name a file");
    if (stat(path, &status) != 0)
        return create_file(writer, err);
    if (!S_ISREG(status.st_mode))
        return open_device(writer, err);
    if (!overwrite)
        return REJECT(err, "%s exists already; choose another name, or give --overwrite", path);
    return create_successor(writer, status.st_mode, err);
}

struct timeline_writer *writer_on(struct pool *pool, int fd, const char *name)
{
    struct timeline_writer *writer = NEW(pool, struct timeline_writer);
    writer->pool = pool;
    writer->path = name;
    writer->fd = fd;
    ADD(pool, writer->runtimes_ns);
    return writer;
}

struct timeline_writer *writer_create(struct pool *pool, const char *path, bool overwrite,
                                      struct error *err)
{
    struct timeline_writer *writer = writer_on(pool, -1, path);
    return open_file(writer, overwrite, err) ? writer : NULL;
}

static void write_all(struct timeline_writer *writer, const void *data, size_t size)
{
    for (size_t done = 0; done < size && !writer->failure;) {
        ssize_t written = write(writer->fd, (const char *)data + done, size - done);
        if (written < 0) {
            writer->failure = errno;
            return;
        }
        done += (size_t)written;
        writer->bytes += (size_t)written;
    }
}

static void write_block(struct timeline_writer *writer, const void *payload, size_t size)
{
    struct block_header header = {htole32((uint32_t)size), htole32(~(uint32_t)size),
                                  htole32((uint32_t)crc32(0, payload, (uInt)size))};
    write_all(writer, &header, sizeof header);
    write_all(writer, payload, size);
}

static void close_block(struct timeline_writer *writer)
{
    if (writer->used)
        write_block(writer, writer->block, writer->used);
    writer->used = 0;
}

bool writer_flush(struct timeline_writer *writer, struct error *err)
{
    close_block(writer);
    errno = writer->failure;
    return !writer->failure || FAIL(err, "cannot write %s: %m", writer->path);
}

static void end_round(struct timeline_writer *writer)
{
    writer_add(writer, &(struct timeline_event){.kind = EVENT_END}, NULL);
    close_block(writer);
    writer->time_ns = 0;
    writer->runtimes_ns.count = 1;
    writer->runtimes_ns.items[IDLE_TASK] = 0;
    memset(writer->readings, 0, sizeof writer->readings);
}

bool writer_begin(struct timeline_writer *writer, const struct result *run,
                  const struct scenario_result *scenario, const char *source, struct error *err)
{
    struct scenario_result about;
    shape_blank(&scenario_shape, &about);
    about.name = scenario->name;
    about.description = scenario->description;
    about.counters = scenario->counters;
    about.metrics = scenario->metrics;
    about.cpus = scenario->cpus;
    about.interval_ns = scenario->interval_ns;
    about.timeline.source = source;
    struct result header = *run;
    header.warnings = (text_list){0};
    header.scenarios.items = &about;
    header.scenarios.count = 1;

    char *json = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&json, &size);
    if (!stream)
        return FAIL(err, "cannot write %s: %m", writer->path);
    shape_write(stream, &result_shape, &header, true);
    fclose(stream);
    pool_defer(writer->pool, free, json);
    if (size > FORMAT_BLOCK_LIMIT)
        return REJECT(err, "the command line and description are too long for a timeline's header");
    if (writer->bytes)
        end_round(writer);
    uint32_t version = htole32(FORMAT_VERSION);
    writer->counter_count = scenario->metrics.count - 1;
    write_all(writer, FORMAT_MAGIC, FORMAT_MAGIC_SIZE);
    write_all(writer, &version, sizeof version);
    write_block(writer, json, size);
    return writer_flush(writer, err);
}

static inline void put(struct timeline_writer *writer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        writer->block[writer->used++] = (unsigned char)(value | 0x80);
    writer->block[writer->used++] = (unsigned char)value;
}

static void put_switch(struct timeline_writer *writer, const struct timeline_event *event)
{
    put(writer, event->cpu);
    put(writer, event->task);
    put(writer, event->next);
    put(writer, zigzag(event->runtime_ns - writer->runtimes_ns.items[event->task]));
    writer->runtimes_ns.items[event->task] = event->runtime_ns;
    for (size_t i = 0; i < writer->counter_count; i++) {
        put(writer, zigzag(event->readings[i] - writer->readings[event->cpu][i]));
        writer->readings[event->cpu][i] = event->readings[i];
    }
}

static void put_task(struct timeline_writer *writer, const struct timeline_event *event,
                     const struct timeline_task *task)
{
    uint32_t position = event->task;
    const uint64_t fields[] = {position,        task->tid,      task->pid,
                               task->local_pid, task->workload, task->process_start_ns,
                               task->cgroup_id};
    size_t name_length = strnlen(task->name, COMM_SIZE - 1);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(writer, fields[i]);
    for (int total = 0; total < TOTAL_COUNT; total++)
        put(writer, task->totals[total]);
    put(writer, name_length);
    memcpy(writer->block + writer->used, task->name, name_length);
    writer->used += name_length;
    put(writer, task->start_ns);
    put(writer, event->cpu == CPU_UNKNOWN ? 0 : event->cpu + 1);
    if (event->kind == EVENT_FORK)
        put(writer, event->parent);

    if (position == writer->runtimes_ns.count)
        ADD(writer->pool, writer->runtimes_ns);
    writer->runtimes_ns.items[position] = task->totals[TOTAL_RUNTIME_NS];
}

/* A long path keeps its end, which names the container. */
static void put_cgroup(struct timeline_writer *writer, const struct timeline_event *event)
{
    size_t whole = strlen(event->cgroup_name);
    size_t length = whole < FORMAT_NAME_LIMIT ? whole : FORMAT_NAME_LIMIT;
    put(writer, event->cgroup_id);
    put(writer, length);
    memcpy(writer->block + writer->used, event->cgroup_name + whole - length, length);
    writer->used += length;
}

void writer_add(struct timeline_writer *writer, const struct timeline_event *event,
                const struct timeline_task *task)
{
    uint64_t time_ns = event->time_ns ? event->time_ns : writer->time_ns;
    put(writer, event->kind);
    put(writer, zigzag(time_ns - writer->time_ns));
    writer->time_ns = time_ns;
    if (event->kind == EVENT_SWITCH) {
        put_switch(writer, event);
    } else if (event->kind == EVENT_DROP) {
        put(writer, event->cpu);
        put(writer, event->dropped);
    } else if (event->kind == EVENT_INTERVAL) {
        for (size_t i = 0; i < writer->counter_count; i++)
            put(writer, (uint64_t)llround(event->scales[i] * FORMAT_SCALE_UNIT));
    } else if (event->kind == EVENT_CGROUP) {
        put_cgroup(writer, event);
    } else if (event->kind == EVENT_COST) {
        put(writer, event->program_ns);
    } else if (task) {
        put_task(writer, event, task);
    }
    if (writer->used >= BLOCK_TARGET)
        close_block(writer);
}

bool writer_end(struct timeline_writer *writer, struct error *err)
{
    end_round(writer);
    if (!writer->failure && fsync(writer->fd) != 0 && errno != EINVAL)
        writer->failure = errno;
    if (!writer->failure && writer->replaced && rename(writer->path, writer->replaced) != 0)
        writer->failure = errno;
    return writer_flush(writer, err);
}

const char *writer_path(const struct timeline_writer *writer)
{
    return writer->path;
}

uint64_t writer_bytes(const struct timeline_writer *writer)
{
    return writer->bytes;
}
