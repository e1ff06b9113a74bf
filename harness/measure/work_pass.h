/*
 * The work pass: counts what each program does, on loads of its own that are never timed. All
 * variants are attached together, so they count the same events.
 */
#pragma once

#include "base/clock.h"
#include "measure/blocks.h"

#define WORK_BLOCK_NS (50 * MILLISECOND_NS)

struct work_pass;

/* Starts the workloads. Everything ends with `pool`. NULL on failure. */
struct work_pass *work_pass_begin(struct pool *pool, struct session *session, struct error *err);
/* Adds one block's samples to the result, and brings each program's work up to date. */
bool work_pass_block(struct work_pass *pass, struct error *err);
/* Leaves the blocks so far out of the figures for each run, to show the programs as they now are.
 */
bool work_pass_restart(struct work_pass *pass, struct error *err);
bool work_pass_end(struct work_pass *pass, struct error *err);
