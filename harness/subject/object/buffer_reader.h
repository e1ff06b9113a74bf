/* Empties an object's ring and perf buffers as its loader would: in a thread that waits on them. */
#pragma once

#include "subject/spec.h"

#include <bpf/libbpf.h>

struct buffer_reader;

/* Running totals. */
struct buffer_usage {
    uint64_t cpu_ns;
    uint64_t records;
    uint64_t times_full; /* when records were, or were about to be, dropped */
};

/* Leaves `*reader` NULL for a loaded object that has no such buffer. It stops with `pool`. */
bool buffer_reader_start(struct pool *pool, struct bpf_object *object,
                         const struct variant_spec *spec, struct buffer_reader **reader,
                         struct error *err);
/* When its programs are attached, since they may write without waking it. */
void buffer_reader_wake(struct buffer_reader *reader);
struct buffer_usage buffer_reader_usage(struct buffer_reader *reader);
