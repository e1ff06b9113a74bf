/* The passes that a run has. Each adds its finished rounds or blocks to the session's result. */
#pragma once

#include "measure/blocks.h"
#include "measure/loop.h"

/* Runs every pass that the scenario asks for, and adds it to the result even if cut short. */
bool measure_scenario(struct run run, struct scenario *scenario, struct error *err);
/* 0 if the workload runs once, for who knows how long. */
uint64_t measure_expected_ns(const struct scenario *scenario);

/* A step of these is a block, with a slot for each variant. They take no options. */
extern const struct pass_ops cost_pass, histogram_pass;
/* After its blocks, the cost pass times each variant's reader over this many whole intervals. */
size_t cost_reader_samples(const struct scenario *scenario);

/* A step of these is a block too. Their option is a size_t: how many are planned, or 0. */
extern const struct pass_ops slowdown_pass, runs_pass;
/* Which of those two gives the slowdown, or the measures. */
const struct pass_ops *pace_pass(const struct scenario *scenario, enum pass pass);

/*
 * A step is one round of each variant alone, or one of all side by side. Its option is NULL, or a
 * bool for each variant that the caller keeps up to date: whether it is to have more rounds alone.
 */
extern const struct pass_ops accuracy_pass;
/* Where `exact` is the truth for a counter: one more round, not scored, that checks it. */
bool accuracy_check_reference(struct session *session, struct error *err);
/* That round's duration: 0 if there is none, or if it lasts as long as a command. */
uint64_t accuracy_check_expected_ns(const struct session *session);
