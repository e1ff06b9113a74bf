/* Records that BPF programs send: through a ring buffer, or from an iterator. */
#pragma once

#include "base/file.h"

#include <bpf/libbpf.h>

struct ring;

/* NULL on failure. `receive` is called from ring_consume(). */
struct ring *ring_open(struct pool *pool, struct bpf_object *object, const char *map,
                       ring_buffer_sample_fn receive, void *context, struct error *err);
/* Takes all that was there when it began, and returns even if more comes as fast as it is taken. */
bool ring_consume(struct ring *ring, struct error *err);
/* Is readable once a program asks for its records to be read. */
int ring_fd(const struct ring *ring);

/* NULL on failure. */
struct bpf_link *iterator_open(struct pool *pool, struct bpf_object *object, const char *program,
                               struct error *err);
/* Runs the iterator once. `output` belongs to `pool`. */
bool iterator_run(struct pool *pool, struct bpf_link *iterator, struct bytes *output,
                  struct error *err);
