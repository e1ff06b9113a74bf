/* Reads Perfetto's protobuf, packet by packet, into a sorter. perfetto.proto has the fields. */
#include "timeline/trace_sorter.h"

#include "base/file.h"

#include <inttypes.h>
#include <perfetto.pb-c.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

/* Field 1, with a length. */
#define PACKET_TAG 0x0a
#define PACKET_LIMIT ((uint64_t)64 << 20)
/* The states of a task that has ended, since Linux 4.14. */
#define DEAD_STATES 0x30

struct packet_reader {
    struct trace_sorter *sorter;
    FILE *stream;
    bool is_inflated;
    uint64_t offset; /* of the packet that is being read */
    bool cut_off;
    struct error *err;
};

static bool read_packets(struct packet_reader *self);

static bool damaged(const struct packet_reader *self, const char *what)
{
    return REJECT(self->err, "offset %" PRIu64 ": a damaged Perfetto trace: %s", self->offset,
                  what);
}

static struct trace_side side_of(int32_t tid, ProtobufCBinaryData name)
{
    struct trace_side side = {.tid = (uint32_t)MAX(tid, 0)};
    if (name.len)
        memcpy(side.name, name.data, MIN(name.len, COMM_SIZE - 1));
    return side;
}

static bool add_columns(const struct packet_reader *self, uint32_t cpu,
                        const Perfetto__Columns *columns)
{
    size_t count = columns->n_time_steps_ns;
    struct trace_line line = {.kind = LINE_SWITCH, .cpu = cpu, .prev = {.tid = TID_UNSTATED}};
    if (columns->n_prev_states != count || columns->n_next_tids != count ||
        columns->n_next_names != count)
        return damaged(self, "its columns of switches differ in length");

    for (size_t row = 0; row < count; row++) {
        if (columns->next_names[row] >= columns->n_names)
            return damaged(self, "a switch has a name that is not listed");
        line.time_ns += columns->time_steps_ns[row];
        line.next = side_of(columns->next_tids[row], columns->names[columns->next_names[row]]);
        line.prev_died = columns->prev_states[row] & DEAD_STATES;
        trace_sorter_add(self->sorter, line);
    }
    return true;
}

static bool add_bundle(const struct packet_reader *self, const Perfetto__Bundle *bundle)
{
    if (bundle->cpu >= TIMELINE_CPU_LIMIT)
        return damaged(self, "no host has such a CPU");
    if (bundle->follows_loss)
        trace_sorter_add(self->sorter, (struct trace_line){LINE_LOSS, bundle->cpu, .lost = 1});

    for (size_t i = 0; i < bundle->n_events; i++) {
        const Perfetto__Switch *event = bundle->events[i]->sched_switch;
        if (event)
            trace_sorter_add(self->sorter, (struct trace_line){
                                               LINE_SWITCH, bundle->cpu, bundle->events[i]->time_ns,
                                               side_of(event->prev_tid, event->prev_name),
                                               side_of(event->next_tid, event->next_name),
                                               .prev_died = event->prev_state & DEAD_STATES});
    }
    return !bundle->columns || add_columns(self, bundle->cpu, bundle->columns);
}

static bool add_deflated(const struct packet_reader *self, ProtobufCBinaryData deflated)
{
    SCOPED_POOL(pool);
    uLongf size = 0;
    Bytef *packets = NULL;
    int code = Z_BUF_ERROR;
    for (uint64_t room = 1 << 20; code == Z_BUF_ERROR && room <= PACKET_LIMIT; room *= 4) {
        pool_release(packets);
        packets = pool_alloc(pool, room, 1);
        size = room;
        code = uncompress(packets, &size, deflated.data, deflated.len);
    }
    if (code != Z_OK || self->is_inflated)
        return damaged(self, "its compressed packets cannot be read");
    if (!size)
        return true;

    struct packet_reader inner = {self->sorter, pool_stream(pool, fmemopen(packets, size, "r")),
                                  true, .err = self->err};
    if (!inner.stream)
        return FAIL(self->err, "cannot read compressed packets: %m");
    return (read_packets(&inner) && !inner.cut_off) ||
           damaged(self, "its compressed packets cannot be read");
}

static void free_packet(void *packet)
{
    perfetto__packet__free_unpacked(packet, NULL);
}

static bool read_packet(struct packet_reader *self)
{
    SCOPED_POOL(pool);
    uint64_t size = 0;
    int length = 0;
    for (int byte = 0x80; byte & 0x80 && !self->cut_off; length++) {
        byte = getc_unlocked(self->stream);
        self->cut_off = byte == EOF;
        size |= (uint64_t)(byte & 0x7f) << 7 * length;
        if (!self->cut_off && (size > PACKET_LIMIT || length > 4))
            return damaged(self, "a packet is past the limit of 64 MiB");
    }

    uint8_t *bytes = self->cut_off ? NULL : pool_alloc(pool, size + 1, 1);
    self->cut_off = self->cut_off || fread(bytes, 1, size, self->stream) != size;
    if (self->cut_off)
        return true;

    Perfetto__Packet *packet = perfetto__packet__unpack(NULL, size, bytes);
    if (!packet)
        return damaged(self, "a packet makes no sense");
    pool_defer(pool, free_packet, packet);
    if (packet->bundle && !add_bundle(self, packet->bundle))
        return false;
    if (packet->has_deflated_packets && !add_deflated(self, packet->deflated_packets))
        return false;

    self->offset += 1 + (uint64_t)length + size;
    return true;
}

static bool read_packets(struct packet_reader *self)
{
    for (int tag = 0; !self->cut_off && (tag = getc_unlocked(self->stream)) != EOF;) {
        if (tag != PACKET_TAG)
            return damaged(self, "no packet begins here");
        if (!read_packet(self) || !trace_sorter_check(self->sorter, self->err))
            return false;
    }
    return true;
}

bool perfetto_read(struct timeline *timeline, struct trace_sorter *sorter, struct error *err)
{
    struct packet_reader self = {sorter, timeline->stream, .err = err};
    if (!read_packets(&self))
        return CONTEXT(err, "%s", timeline->path);

    timeline->cut_off = self.cut_off;
    if (!timeline_check_stream(timeline, err))
        return false;
    return trace_sorter_has_switches(sorter) ||
           REJECT(
               err,
               "%s: this is a Perfetto trace with no switches; record it with sched/sched_switch "
               "among its ftrace_events",
               timeline->path);
}
