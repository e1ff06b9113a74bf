/*
 * Tells when a round has switches that an earlier one had, as a copy does, whether it is whole, cut
 * short or in another container. Private to this folder.
 *
 * A fingerprint is a hash of four slices in a row: their times, lengths, CPUs and threads.
 * Independent rounds never share one. All of a round's first ones are kept, and then a sample that
 * is chosen by their value, so that a copy keeps the same ones wherever it begins.
 */
#pragma once

#include "base/index.h"
#include "timeline/timeline.h"

/* All zero but for `pool` at first. */
struct repeats {
    struct pool *pool;
    text_list rounds;    /* their names; the last is being read */
    struct index owners; /* the round of each fingerprint */
    uint64_t fingerprint;
    uint64_t slices; /* of this round so far */
    size_t round_in_file;
};

void repeats_begin_round(struct repeats *repeats, const struct timeline *timeline);
/* Takes each event of the round. Refuses one that shows the round to be a copy. */
bool repeats_check(struct repeats *repeats, const struct timeline *timeline,
                   const struct timeline_event *event, struct error *err);
