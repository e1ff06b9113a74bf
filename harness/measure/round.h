/* One accuracy round: variants attached, drained as by an exporter, and scored against truth. */
#pragma once

#include "measure/session.h"

/* Which metrics a round scores. `exact` is attached if it is the truth for one of them. */
enum round_scores { SCORES_ALL, SCORES_AGAINST_KERNEL, SCORES_AGAINST_EXACT };

struct round_plan {
    const bool *chosen; /* for each variant: whether it is scored */
    enum round_scores scores;
};

/* Adds the round to the session's result, or on failure nothing. */
bool round_score(struct session *session, struct round_plan plan, struct error *err);
/* A round of `exact` alone that scores nothing. It adds both totals to the counters' details. */
bool round_check_reference(struct session *session, struct error *err);
