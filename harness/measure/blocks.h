/*
 * What the passes that time things share: a running workload, and blocks in which each variant has
 * a turn to itself.
 */
#pragma once

#include "analysis/order.h"
#include "measure/session.h"

struct blocks {
    struct session *session;
    enum pass pass;
    struct workloads *workloads;
    LIST(size_t) players; /* positions among the scenario's variants */
    struct order order;
    size_t done;
    size_t planned; /* 0 if open-ended */
    struct tally began;
};

/* Whether a run gives it turns in that pass. */
bool blocks_include(const struct variant_spec *spec, enum pass pass);
bool blocks_have_players(const struct session *session, enum pass pass);
/* How many blocks a run gives that pass. */
size_t blocks_planned(const struct session *session, enum pass pass);
/* Starts the workloads, which end with `pool`, and raises the harness's priority. NULL on failure.
 */
struct blocks *blocks_begin(struct pool *pool, struct session *session, enum pass pass,
                            struct error *err);
/* The same for a pass that its caller ends. Even a variant with no program takes a slot. */
struct blocks *blocks_begin_open_ended(struct pool *pool, struct session *session, enum pass pass,
                                       struct error *err);
/* Who has `position` in the current block. Position 0 announces the block. */
size_t blocks_player(struct blocks *blocks, size_t position);
/* Waits with `subject` active, which may be NULL. */
bool blocks_wait(const struct blocks *blocks, struct subject *subject, uint64_t duration_ns,
                 struct error *err);
/* Loads and activates the player afresh, and lets it warm up. */
bool blocks_warm_up(struct pool *pool, const struct blocks *blocks, size_t player,
                    struct subject **subject, struct error *err);
/* The time in which the variant does once what it does by the clock. 1 if there is no such thing.
 */
uint64_t slot_period_ns(const struct scenario *scenario, size_t player);
uint64_t slot_length_ns(const struct scenario *scenario, size_t player);
/* Stops the workloads. It serves as the `end` of a pass whose state is its blocks. */
bool blocks_end(void *state, struct error *err);
/* How long the pass should take. */
uint64_t blocks_expected_ns(const struct scenario *scenario, enum pass pass);
