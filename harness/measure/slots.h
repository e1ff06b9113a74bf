/*
 * What the cost, slowdown and histogram passes share: a running workload, and one variant at
 * a time.
 */
#pragma once

#include "analysis/order.h"
#include "measure/session.h"

/* Takes a slot in the slowdown pass. */
#define NO_VARIANT SIZE_MAX

struct slots {
    struct session *session;
    enum pass pass;
    struct workloads *workloads;
    LIST(size_t) players; /* positions among the scenario's variants */
    struct order order;
    size_t round;  /* those finished */
    size_t rounds; /* planned; 0 if open-ended */
    struct tally began;
};

/* Starts the workloads, which end with `pool`. NULL on failure. */
struct slots *slots_begin(struct pool *pool, struct session *session, enum pass pass,
                          struct error *err);
/* Who has `position` in the current round. Position 0 announces the round. */
size_t slots_player(struct slots *slots, size_t position);
/* Waits with `variant` attached, which may be NULL. */
bool slots_wait(const struct slots *slots, struct variant *variant, uint64_t duration_ns,
                struct error *err);
/* Loads and attaches the player afresh, and lets it warm up. NO_VARIANT gives NULL. */
bool slots_warm_up(struct pool *pool, const struct slots *slots, size_t player,
                   struct variant **variant, struct error *err);
uint64_t slots_length_ns(const struct scenario *scenario, size_t player);
bool slots_end(struct slots *slots, struct error *err);
/* How long the pass should take. */
uint64_t slots_expected_ns(const struct scenario *scenario, enum pass pass);
