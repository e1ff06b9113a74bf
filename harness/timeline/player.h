/* Plays one timeline to the variants, at several phases at once. Private to this folder. */
#pragma once

#include "timeline/study.h"

/* Adds a round for each phase, and the timeline's part of the totals. */
bool player_play(struct study *study, struct timeline *timeline, struct error *err);
/* Once it has been played. One that is cut off would weigh as much as a whole one, so it counts
 * only alone. */
bool player_scores(const struct study *study, const struct timeline *timeline);
