/* The passes over a scenario. Each adds its finished rounds or blocks to the session's result. */
#pragma once

#include "measure/blocks.h"

/* Runs every pass that the scenario asks for, and adds it to the result even if cut short. */
bool measure_scenario(struct run run, struct scenario *scenario, struct error *err);
/* 0 if the workload runs once, for who knows how long. */
uint64_t measure_expected_ns(const struct scenario *scenario);

/* Statistics must be on. One slot for each variant. */
bool cost_block(struct blocks *blocks, struct error *err);
/* Times each variant's reader over that many whole intervals, side by side. */
bool cost_readers(struct blocks *blocks, size_t intervals, struct error *err);
bool slowdown_block(struct blocks *blocks, struct error *err);
bool histogram_pass(struct blocks *blocks, struct error *err);
/* One round of all variants side by side, or with `isolate` one round of each. */
bool accuracy_round(struct session *session, size_t round, size_t rounds, struct error *err);
/* Where `exact` is the truth for a counter: one more round, not scored, that checks it. */
bool accuracy_check_reference(struct session *session, struct error *err);
/* That round's duration: 0 if there is none, or if it lasts as long as a command. */
uint64_t accuracy_check_expected_ns(const struct session *session);
