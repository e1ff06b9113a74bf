/* Takes cost samples: what each component of an active subject took while the workload ran. */
#pragma once

#include "measure/blocks.h"

/* When a slot is over. */
struct slot_rule {
    uint64_t length_ns;
    double calls_per_sample; /* for each sample that a sampling variant takes */
    uint64_t longest_ns;     /* it grows to this for want of them */
};

/* Statistics must be on. Fills in `slot`, but for its position. */
bool slot_measure(struct blocks *blocks, size_t player, struct subject *subject,
                  struct slot_rule rule, struct slot *slot, struct error *err);
/* A slot that holds the growth of a subject's usage, and nothing of the workload. */
struct slot slot_of_growth(const struct blocks *blocks, size_t player, const struct usage *before,
                           const struct usage *after, uint64_t wall_ns);

/* A subject whose reader is being timed. */
struct timed_reader {
    size_t player;
    struct subject *subject; /* NULL for a variant that has no totals to read */
    uint64_t reader_ns;      /* at its last drain */
};

typedef LIST(struct timed_reader) timed_reader_list;

/* Drains each, and adds to the result what its reader has taken over the last `wall_ns`. */
bool slot_drain_readers(struct session *session, timed_reader_list readers, uint64_t wall_ns,
                        struct error *err);
