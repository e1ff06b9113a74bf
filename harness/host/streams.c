#include "host/streams.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#define ITERATOR_CHUNK 16384

struct ring {
    struct ring_buffer *buffer;
    ring_buffer_sample_fn receive;
    void *context;
    size_t size;
    size_t taken; /* bytes, in this call */
};

static void free_ring(void *buffer)
{
    ring_buffer__free(buffer);
}

/* libbpf reads on until the ring is empty, or this fails. The record counts as read either way. */
static int take_record(void *context, void *data, size_t size)
{
    struct ring *ring = context;
    int outcome = ring->receive(ring->context, data, size);
    ring->taken += BPF_RINGBUF_HDR_SZ + size;
    return outcome >= 0 && ring->taken >= ring->size ? -EAGAIN : outcome;
}

struct ring *ring_open(struct pool *pool, struct bpf_object *object, const char *map,
                       ring_buffer_sample_fn receive, void *context, struct error *err)
{
    const struct bpf_map *found = bpf_object__find_map_by_name(object, map);
    struct ring *ring = NEW(pool, struct ring);
    *ring = (struct ring){ring_buffer__new(bpf_map__fd(found), take_record, ring, NULL), receive,
                          context, bpf_map__max_entries(found), 0};
    if (!ring->buffer) {
        FAIL(err, "cannot map the ring buffer %s: %m", map);
        return NULL;
    }
    pool_defer(pool, free_ring, ring->buffer);
    return ring;
}

bool ring_consume(struct ring *ring, struct error *err)
{
    ring->taken = 0;
    int outcome = ring_buffer__consume(ring->buffer);
    return outcome >= 0 || outcome == -EAGAIN || FAIL(err, "cannot read a ring buffer: %m");
}

int ring_fd(const struct ring *ring)
{
    return ring_buffer__epoll_fd(ring->buffer);
}

static void close_iterator(void *link)
{
    bpf_link__destroy(link);
}

struct bpf_link *iterator_open(struct pool *pool, struct bpf_object *object, const char *program,
                               struct error *err)
{
    struct bpf_link *link =
        bpf_program__attach_iter(bpf_object__find_program_by_name(object, program), NULL);
    if (link)
        pool_defer(pool, close_iterator, link);
    else
        FAIL(err, "cannot attach the iterator %s: %m", program);
    return link;
}

bool iterator_run(struct pool *pool, struct bpf_link *iterator, struct bytes *output,
                  struct error *err)
{
    SCOPED_POOL(scope);
    int fd = pool_fd(scope, bpf_iter_create(bpf_link__fd(iterator)));
    LIST(char) content = {0};
    for (ssize_t got = 1; got != 0;) {
        got = read(fd, EXTEND(pool, content, ITERATOR_CHUNK), ITERATOR_CHUNK);
        /* EAGAIN: it visited very many tasks without output, and yields. */
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            return FAIL(err, "cannot run a task iterator: %m");
        content.count -= ITERATOR_CHUNK - (size_t)(got > 0 ? got : 0);
    }
    *output = (struct bytes){content.items, content.count};
    return true;
}
