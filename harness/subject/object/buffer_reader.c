#include "subject/object/buffer_reader.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/streams.h"
#include "subject/object/roles.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define PERF_BUFFER_PAGES 64
/* It looks this often while records come without a wake-up, and ever less often while none do. */
#define SHORTEST_PAUSE_MS 1
#define LONGEST_PAUSE_MS 100

struct watched_ring {
    struct ring *buffer;
    /* The first two pages begin with the bytes ever read and ever written. */
    const volatile unsigned long *pages;
    size_t size;
};

struct buffer_reader {
    LIST(struct watched_ring) rings;
    LIST(struct perf_buffer *) perf_buffers;
    LIST(struct pollfd) sources; /* the first is for waking it */
    pthread_t thread;
    clockid_t clock;
    atomic_bool stopping;
    _Atomic uint64_t records;
    _Atomic uint64_t times_full;
};

/* Only the thread writes it, so it needs no atomic add, which would be billed as the reader's. */
static void count_record(struct buffer_reader *self)
{
    atomic_store_explicit(&self->records,
                          atomic_load_explicit(&self->records, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static int take_ring_record(void *context, void *data, size_t size)
{
    struct buffer_reader *self = context;
    (void)data, (void)size;
    count_record(self);
    return self->stopping ? -ECANCELED : 0;
}

static void take_perf_record(void *context, int cpu, void *data, __u32 size)
{
    (void)cpu, (void)data, (void)size;
    count_record(context);
}

static void take_loss(void *context, int cpu, __u64 count)
{
    (void)cpu, (void)count;
    ((struct buffer_reader *)context)->times_full++;
}

/* A ring keeps no count of what it refused. */
static void note_full_rings(struct buffer_reader *self)
{
    EACH(ring, self->rings) {
        unsigned long read = ring->pages[0];
        unsigned long written = ring->pages[(size_t)getpagesize() / sizeof *ring->pages];
        self->times_full += written - read > ring->size / 8 * 7;
    }
}

static void *keep_reading(void *context)
{
    struct buffer_reader *self = context;
    struct error ignored;
    for (int pause_ms = LONGEST_PAUSE_MS; !self->stopping;) {
        eventfd_t wakes = 0;
        uint64_t before = self->records;
        bool timed_out = poll(self->sources.items, self->sources.count, pause_ms) == 0;
        if (self->sources.items[0].revents)
            eventfd_read(self->sources.items[0].fd, &wakes);
        note_full_rings(self);
        EACH(ring, self->rings)
            ring_consume(ring->buffer, &ignored);
        EACH(buffer, self->perf_buffers)
            perf_buffer__consume(*buffer);
        if (wakes || (timed_out && self->records > before))
            pause_ms = SHORTEST_PAUSE_MS;
        else if (timed_out)
            pause_ms = MIN(pause_ms * 10, LONGEST_PAUSE_MS);
    }
    return NULL;
}

static void unmap_pages(void *pages)
{
    munmap(pages, 2 * (size_t)getpagesize());
}

static bool add_ring(struct pool *pool, struct buffer_reader *self, struct bpf_object *object,
                     const struct bpf_map *map, struct error *err)
{
    void *pages = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, bpf_map__fd(map), 0);
    if (pages == MAP_FAILED)
        return FAIL(err, "cannot map the ring buffer %s: %m", bpf_map__name(map));
    pool_defer(pool, unmap_pages, pages);
    struct ring *buffer = ring_open(pool, object, bpf_map__name(map), take_ring_record, self, err);
    if (!buffer)
        return false;
    PUSH(pool, self->rings, (struct watched_ring){buffer, pages, bpf_map__max_entries(map)});
    PUSH(pool, self->sources, (struct pollfd){ring_fd(buffer), POLLIN, 0});
    return true;
}

static void free_perf_buffer(void *buffer)
{
    perf_buffer__free(buffer);
}

static bool add_perf_buffer(struct pool *pool, struct buffer_reader *self,
                            const struct bpf_map *map, struct error *err)
{
    struct perf_buffer *buffer = perf_buffer__new(bpf_map__fd(map), PERF_BUFFER_PAGES,
                                                  take_perf_record, take_loss, self, NULL);
    if (!buffer)
        return FAIL(err, "cannot open the perf buffer %s: %m", bpf_map__name(map));
    pool_defer(pool, free_perf_buffer, buffer);
    PUSH(pool, self->perf_buffers, buffer);
    PUSH(pool, self->sources, (struct pollfd){perf_buffer__epoll_fd(buffer), POLLIN, 0});
    return true;
}

static void stop_thread(void *context)
{
    struct buffer_reader *self = context;
    self->stopping = true;
    buffer_reader_wake(self);
    pthread_join(self->thread, NULL);
}

/* Signals are for the main thread, whose waits they must cut short. */
static bool start_thread(struct pool *pool, struct buffer_reader *self, struct error *err)
{
    sigset_t all;
    sigset_t before;
    self->sources.items[0] = (struct pollfd){pool_fd(pool, eventfd(0, EFD_CLOEXEC)), POLLIN, 0};
    if (self->sources.items[0].fd < 0)
        return FAIL(err, "cannot start a reader for its buffers: %m");
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&self->thread, NULL, keep_reading, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (errno)
        return FAIL(err, "cannot start a reader for its buffers: %m");
    pool_defer(pool, stop_thread, self);
    pthread_getcpuclockid(self->thread, &self->clock);
    return true;
}

bool buffer_reader_start(struct pool *pool, struct bpf_object *object,
                         const struct variant_spec *spec, struct buffer_reader **reader,
                         struct error *err)
{
    struct buffer_reader *self = NEW(pool, struct buffer_reader);
    struct bpf_map *map = NULL;
    ADD(pool, self->sources);
    bpf_object__for_each_map(map, object) {
        bool written = false;
        EACH(program, spec->programs)
            written = written ||
                      (roles_loads(program) && text_list_has(program->maps, bpf_map__name(map)));
        if (!written)
            continue;
        if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF && !add_ring(pool, self, object, map, err))
            return false;
        if (text_list_has(spec->perf_buffers, bpf_map__name(map)) &&
            !add_perf_buffer(pool, self, map, err))
            return false;
    }
    *reader = self->sources.count > 1 ? self : NULL;
    return !*reader || start_thread(pool, self, err);
}

void buffer_reader_wake(struct buffer_reader *reader)
{
    eventfd_write(reader->sources.items[0].fd, 1);
}

struct buffer_usage buffer_reader_usage(struct buffer_reader *reader)
{
    note_full_rings(reader);
    return (struct buffer_usage){clock_read_ns(reader->clock), reader->records, reader->times_full};
}
