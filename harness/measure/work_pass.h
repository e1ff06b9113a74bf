/*
 * The work pass: counts what each program does, on loads of its own that are never timed. All
 * variants are attached together, so they count the same events.
 */
#pragma once

#include "base/clock.h"
#include "measure/blocks.h"
#include "measure/loop.h"

#define WORK_BLOCK_NS (50 * MILLISECOND_NS)

/* A step adds one block's samples, and brings each program's work up to date. It takes no options.
 */
extern const struct pass_ops work_pass;

/* Leaves the blocks so far out of the figures for each run, to show the programs as they now are.
 */
bool work_pass_restart(void *state, struct error *err);
