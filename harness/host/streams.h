/* Records that BPF programs send: through a ring buffer, or from an iterator. */
#pragma once

#include "base/file.h"

#include <bpf/libbpf.h>

/* NULL on failure. `receive` is called from ring_consume(). */
struct ring_buffer *ring_open(struct pool *pool, struct bpf_object *object, const char *map,
                              ring_buffer_sample_fn receive, void *context, struct error *err);
bool ring_consume(struct ring_buffer *ring, struct error *err);

/* NULL on failure. */
struct bpf_link *iterator_open(struct pool *pool, struct bpf_object *object, const char *program,
                               struct error *err);
/* Runs the iterator once. `output` belongs to `pool`. */
bool iterator_run(struct pool *pool, struct bpf_link *iterator, struct bytes *output,
                  struct error *err);
