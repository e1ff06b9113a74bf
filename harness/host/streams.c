#include "host/streams.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#define ITERATOR_CHUNK 16384

static void free_ring(void *ring)
{
    ring_buffer__free(ring);
}

struct ring_buffer *ring_open(struct pool *pool, struct bpf_object *object, const char *map,
                              ring_buffer_sample_fn receive, void *context, struct error *err)
{
    struct ring_buffer *ring =
        ring_buffer__new(bpf_object__find_map_fd_by_name(object, map), receive, context, NULL);
    if (ring)
        pool_defer(pool, free_ring, ring);
    else
        FAIL(err, "cannot map the ring buffer %s: %m", map);
    return ring;
}

bool ring_consume(struct ring_buffer *ring, struct error *err)
{
    return ring_buffer__consume(ring) >= 0 || FAIL(err, "cannot read a ring buffer: %m");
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
