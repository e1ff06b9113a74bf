/* What a program's counts say: what it reached, what that should cost, and how two differ. */
#pragma once

#include "result/result.h"

#define MAIN_PATH_REMEDY                                                                           \
    "give it what its loader would, with \"maps\" in the scenario or with VAR=VALUE"

/* Says of each counted program whether it ran, where the cost pass has not. */
void work_summarise(struct scenario_result *scenario);
bool work_is_counted(const struct program_result *program);
/* The counted runs of its busiest program. */
double work_most_runs(const struct variant_result *variant);
/* Of the programs that were counted: the switch program, or else the busiest. May be NULL. */
const struct program_result *work_leading_program(const struct variant_result *variant);
/* "file.c:12", or "instruction 12". */
const char *work_place_name(struct pool *pool, struct source_place place);
/* Lines are the same if their text is, wherever they stand. Without text, their place decides. */
bool work_same_place(struct source_place left, struct source_place right);

/*
 * Whether it ran, but only to return early: it wrote nothing, or most of its code never ran. If
 * `before`, its earlier version, took its main path, and about as much runs now, then the rest is
 * taken for an added error path.
 */
bool work_missed_main_path(const struct program_result *program,
                           const struct program_result *before);
/* Such as "a.c:10-14, a.c:30", for the first few. NULL for none. */
const char *work_name_places(struct pool *pool, place_list places);
/* Those with code that never ran. */
const char *work_unreached_lines(struct pool *pool, const struct program_result *program);

/* NAN for a helper that has no price. */
double work_call_price(const struct scenario_result *scenario, const struct variant_result *variant,
                       const struct call_work *call);
double work_instruction_price(const struct scenario_result *scenario);
/* What the prices make of one run, with helpers that have none left out. */
double work_estimate_ns(const struct scenario_result *scenario,
                        const struct variant_result *variant, const struct program_result *program);
