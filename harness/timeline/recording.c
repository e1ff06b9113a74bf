/* Reads switchmark's own format. Nothing in the file is trusted. */
#include "timeline/timeline.h"

#include "result/store.h"
#include "timeline/format.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

/*
 * Zeroes after a block end any number, so a record is checked for overrun once, when it is
 * whole.
 */
#define BLOCK_PADDING 256

struct recording {
    unsigned char block[FORMAT_BLOCK_LIMIT + BLOCK_PADDING];
    const unsigned char *at;
    const unsigned char *end;
    uint64_t block_offset; /* in the file, of its payload */
    uint64_t next_offset;
    uint64_t time_ns;
    uint32_t version;
    char name[FORMAT_NAME_LIMIT + 1];
};

#define DAMAGED(timeline, offset, err, what)                                                       \
    REJECT(err, "%s: offset %" PRIu64 ": damaged: %s", (timeline)->path, (uint64_t)(offset), what)

/* Sets `cut_off` in place of failing if the file ends first. */
static bool read_block(struct timeline *timeline, struct recording *self, struct error *err)
{
    struct block_header header;
    uint64_t offset = self->next_offset;
    timeline->cut_off = fread(&header, sizeof header, 1, timeline->stream) != 1;
    if (!timeline->cut_off) {
        uint32_t length = le32toh(header.length);
        if (header.length != ~header.complement || length == 0 || length > FORMAT_BLOCK_LIMIT)
            return DAMAGED(timeline, offset, err, "a block's length is wrong");
        timeline->cut_off = fread(self->block, length, 1, timeline->stream) != 1;
        if (!timeline->cut_off && crc32(0, self->block, length) != le32toh(header.checksum))
            return DAMAGED(timeline, offset, err, "a block fails its checksum");
        memset(self->block + length, 0, BLOCK_PADDING);
        self->at = self->block;
        self->end = self->block + (timeline->cut_off ? 0 : length);
        self->block_offset = offset + sizeof header;
        self->next_offset = self->block_offset + length;
    }
    return timeline_check_stream(timeline, err);
}

static inline uint64_t number(struct recording *self)
{
    const unsigned char *at = self->at;
    uint32_t word = 0;
    memcpy(&word, at, sizeof word);
    word = le32toh(word);
    /* Most have up to four bytes, in no order that a CPU could predict, so those take no branch. */
    uint32_t ends = ~word & 0x80808080;
    if (ends) {
        word &= ends ^ (ends - 1);
        self->at += __builtin_ctz(ends) / 8 + 1;
        return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) |
               (word >> 3 & 0xfe00000);
    }
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        unsigned char byte = *at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    self->at = at;
    return value;
}

static bool decode_switch(const struct timeline *timeline, struct recording *self,
                          struct timeline_event *event)
{
    uint64_t cpu = number(self);
    uint64_t prev = number(self);
    uint64_t next = number(self);
    if (cpu >= TIMELINE_CPU_LIMIT || prev >= timeline->tasks.count || next >= timeline->tasks.count)
        return false;
    event->cpu = (uint32_t)cpu;
    event->task = (uint32_t)prev;
    event->next = (uint32_t)next;
    event->runtime_ns =
        timeline->tasks.items[prev].totals[TOTAL_RUNTIME_NS] + unzigzag(number(self));
    for (size_t i = 0; i < timeline->counter_count; i++)
        event->readings[i] = timeline->cpus[cpu].readings[i] + unzigzag(number(self));
    return true;
}

static bool decode_task(struct timeline *timeline, struct recording *self,
                        struct timeline_event *event)
{
    uint64_t position = number(self);
    struct timeline_task task = {0};
    task.tid = (uint32_t)number(self);
    task.pid = (uint32_t)number(self);
    task.local_pid = (uint32_t)number(self);
    task.workload = (uint32_t)number(self);
    task.process_start_ns = number(self);
    task.cgroup_id = number(self);
    for (int total = 0; total < TOTAL_COUNT; total++)
        task.totals[total] = number(self);
    uint64_t name_length = number(self);
    if (position == IDLE_TASK || position > timeline->tasks.count || name_length >= COMM_SIZE ||
        !task.tid || !task.pid)
        return false;
    memcpy(task.name, self->at, name_length);
    self->at += name_length;

    task.start_ns = self->version >= 3     ? number(self)
                    : task.tid == task.pid ? task.process_start_ns
                                           : 0;
    uint64_t cpu_from_one = self->version >= 3 ? number(self) : 0;
    uint64_t parent = self->version >= 3 && event->kind == EVENT_FORK ? number(self) : 0;
    if (cpu_from_one > TIMELINE_CPU_LIMIT || parent >= timeline->tasks.count)
        return false;
    event->cpu = cpu_from_one ? (uint32_t)cpu_from_one - 1 : CPU_UNKNOWN;
    event->parent = (uint32_t)parent;

    if (position == timeline->tasks.count)
        ADD(timeline->pool, timeline->tasks);
    timeline->tasks.items[position] = task;
    event->task = (uint32_t)position;
    return true;
}

static bool decode_cgroup(struct recording *self, struct timeline_event *event)
{
    event->cgroup_id = number(self);
    uint64_t length = number(self);
    if (length > FORMAT_NAME_LIMIT)
        return false;
    *(char *)mempcpy(self->name, self->at, length) = '\0';
    self->at += length;
    event->cgroup_name = self->name;
    return true;
}

static bool decode(struct timeline *timeline, struct recording *self, struct timeline_event *event)
{
    unsigned char kind = *self->at++;
    event->kind = kind;
    event->time_ns = self->time_ns += unzigzag(number(self));
    if (kind == EVENT_SWITCH)
        return decode_switch(timeline, self, event);
    if (kind >= (self->version == 1 ? EVENT_JOIN : EVENT_KIND_COUNT))
        return false;
    if (kind == EVENT_CGROUP)
        return decode_cgroup(self, event);
    if (kind == EVENT_COST)
        return (event->program_ns = number(self)) <= UINT32_MAX;
    if (kind == EVENT_DROP) {
        uint64_t cpu = number(self);
        event->cpu = (uint32_t)cpu;
        event->dropped = number(self);
        return cpu < TIMELINE_CPU_LIMIT;
    }
    for (size_t i = 0; kind == EVENT_INTERVAL && i < timeline->counter_count; i++)
        event->scales[i] = (double)number(self) / FORMAT_SCALE_UNIT;
    return kind < EVENT_EXISTING || decode_task(timeline, self, event);
}

static bool read_event(struct timeline *timeline, struct timeline_event *event, struct error *err)
{
    struct recording *self = timeline->state;
    if (self->at >= self->end && !read_block(timeline, self, err))
        return false;
    if (timeline->cut_off) {
        *event = (struct timeline_event){.kind = EVENT_END, .time_ns = self->time_ns};
        return true;
    }
    uint64_t offset = self->block_offset + (uint64_t)(self->at - self->block);
    if (!decode(timeline, self, event) || self->at > self->end)
        return DAMAGED(timeline, offset, err, "a record makes no sense");
    if (event->kind != EVENT_END)
        return true;
    int following = ungetc(getc(timeline->stream), timeline->stream);
    timeline->has_another = following == (unsigned char)FORMAT_MAGIC[0];
    timeline->offset = self->next_offset;
    if (self->at != self->end || (following != EOF && !timeline->has_another))
        return DAMAGED(timeline, self->next_offset, err, "data follows the end");
    return timeline_check_stream(timeline, err);
}

static bool read_header(struct timeline *timeline, struct recording *self, struct error *err)
{
    if (!read_block(timeline, self, err))
        return false;
    FILE *json =
        timeline->cut_off ? NULL : fmemopen(self->block, (size_t)(self->end - self->block), "r");
    if (!json)
        return DAMAGED(timeline, timeline->offset + FORMAT_MAGIC_SIZE + sizeof(uint32_t), err,
                       "it ends inside its header");
    bool read = result_read(timeline->pool, json, "header", &timeline->header, err);
    fclose(json);
    self->at = self->end;
    if (!read)
        return CONTEXT(err, "%s: offset %" PRIu64, timeline->path, self->block_offset);
    const struct scenario_result *scenario = timeline_scenario(timeline);
    if (timeline->header.scenarios.count != 1 || !scenario->metrics.count ||
        !scenario->timeline.source ||
        !(scenario->interval_ns >= 1e6 && scenario->interval_ns < 1e18))
        return DAMAGED(timeline, self->block_offset, err,
                       "its header does not describe one scenario");
    timeline->counter_count = scenario->metrics.count - 1;
    return true;
}

bool recording_begin(struct timeline *timeline, struct error *err)
{
    struct {
        char magic[FORMAT_MAGIC_SIZE];
        uint32_t version;
    } start;
    if (fread(&start, sizeof start, 1, timeline->stream) != 1 ||
        memcmp(start.magic, FORMAT_MAGIC, FORMAT_MAGIC_SIZE) != 0)
        return timeline_check_stream(timeline, err) &&
               REJECT(err, "%s: offset %" PRIu64 ": not a switchmark timeline", timeline->path,
                      timeline->offset);
    if (le32toh(start.version) < 1 || le32toh(start.version) > FORMAT_VERSION)
        return REJECT(err,
                      "%s: offset %d: format version %u, but this switchmark reads 1 to %d; "
                      "upgrade switchmark",
                      timeline->path, FORMAT_MAGIC_SIZE, le32toh(start.version), FORMAT_VERSION);
    struct recording *self = timeline->state = NEW(timeline->pool, struct recording);
    self->next_offset = timeline->offset + sizeof start;
    self->version = le32toh(start.version);
    timeline->read = read_event;
    return read_header(timeline, self, err);
}
