/* The user-space half of a variant: what an exporter does to collect its totals. */
#pragma once

#include "subject/charge.h"
#include "subject/spec.h"

#include <bpf/libbpf.h>

struct reader;
typedef bool reader_step(struct reader *reader, struct error *err);

/* Each reader begins with this, and lives in the pool that it was opened with. */
struct reader {
    /* Appends what was attributed since the last call. NULL for an agent. */
    bool (*drain)(struct reader *reader, struct pool *pool, charge_list *charges,
                  struct error *err);
    reader_step *poll;    /* NULL unless it takes the figures itself, at its own period */
    reader_step *gather;  /* NULL unless it has a buffer that could fill between drains */
    uint64_t lost_totals; /* tasks that lived and ended in its time, yet had no totals */
};

/* Each returns NULL on failure. */

/* Empties a hash, as Kepler does. */
struct reader *hash_reader_open(struct pool *pool, struct bpf_object *object,
                                const struct layout *layout, struct error *err);
/* Reads bpf/platform/task_totals.h. */
struct reader *task_reader_open(struct pool *pool, struct bpf_object *object, struct error *err);
/* Reads bpf/platform/cpu_totals.h. */
struct reader *table_reader_open(struct pool *pool, struct bpf_object *object, bool by_thread,
                                 struct error *err);
/* Gives every living task its totals, and reads nothing. */
bool task_reader_visit_all(struct reader *reader, struct error *err);
