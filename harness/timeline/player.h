/* Plays one timeline to the variants, at several phases at once. Private to this folder. */
#pragma once

#include "timeline/repeats.h"
#include "timeline/replay.h"

/* What the timelines of one replay share. */
struct study {
    struct pool *pool; /* of the result */
    const struct scenario *scenario;
    struct replay_options options;
    event_list counted;
    struct scenario_result *out;
    text_list *warnings;
    struct repeats repeats;
    uint64_t random;
    double program_ns; /* that the models were given in the last timeline; NAN for none */
    double costed;     /* how many timelines had one */
};

/* Adds a round for each phase, and the timeline's part of the totals. */
bool player_play(struct study *study, struct timeline *timeline, struct error *err);
/* Once it has been played. One that is cut off would weigh as much as a whole one, so it counts
 * only alone. */
bool player_scores(const struct study *study, const struct timeline *timeline);
