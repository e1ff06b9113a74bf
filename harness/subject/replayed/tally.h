/*
 * The work of one replayed object: instructions, helper calls, maps and moved cache lines. It adds
 * up over the loads of a replay, one for each round.
 */
#pragma once

#include "subject/replayed/emulator.h"

struct tally_of_work;

/* The figures go in `variant`, and belong to `result_pool`. */
struct tally_of_work *tally_new(struct pool *pool, const struct emulator *first,
                                struct pool *result_pool, struct variant_result *variant);
/*
 * While the emulator does not run: takes in what it has done since the last call, and looks into
 * its maps. Appends copies of `like` to `samples`, unless that is NULL.
 */
void tally_take(struct tally_of_work *tally, const struct emulator *emulator,
                struct work_sample like, work_sample_list *samples);
/* After the last of those for a load. Brings the variant's figures up to date. */
void tally_end_load(struct tally_of_work *tally, const struct emulator *emulator);
