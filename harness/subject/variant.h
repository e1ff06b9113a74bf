/* A loaded variant: one interface over built-in programs and other people's objects. */
#pragma once

#include "host/counters.h"
#include "host/programs.h"
#include "result/result.h"
#include "subject/charge.h"
#include "subject/spec.h"

#define CAUSE_EVICTED "evicted"

struct variant;

struct variant_options {
    const struct counters *counters;
    uint64_t seed;
    bool by_thread;
    uint64_t map_entries; /* of the models' hashes */
};

struct variant_usage {
    struct program_stats on_switch;
    uint64_t other_time_ns; /* in its other programs */
};

/* NULL on failure. It is detached and unloaded with `pool`. */
struct variant *variant_load(struct pool *pool, const struct variant_spec *spec,
                             const struct variant_options *options, struct error *err);
bool variant_attach(struct variant *variant, struct error *err);
bool variant_usage(const struct variant *variant, struct variant_usage *usage, struct error *err);
/* Once it has run: whether it sends more events than fit unread, which then fail cheaply. */
bool variant_streams(const struct variant *variant);
double variant_map_bytes(const struct variant *variant);

/* Appends what it attributed since the last call. */
bool variant_drain(struct variant *variant, struct pool *pool, charge_list *charges,
                   struct error *err);
/* Drains it and throws the charges away, so that it starts from nothing. */
bool variant_reset(struct variant *variant, struct error *err);
/* Gives its reader a turn between drains. One that polls lowers `*wake_ns` to its next poll. */
bool variant_tend(struct variant *variant, uint64_t *wake_ns, struct error *err);
/* Makes a variant that polls do so, out of turn. */
bool variant_poll_now(struct variant *variant, struct error *err);
/* CPU time that draining and polling have taken. */
uint64_t variant_reader_ns(const struct variant *variant);
/* Adds its failed helper calls and evicted entries. It may drain the variant, so call it last. */
void variant_add_failures(struct variant *variant, struct pool *pool, failure_list *failures);
