/* The facts about a measurement from which its caveats are found. */
#pragma once

#include "measure/session.h"

/* Before anything of ours is attached. */
struct conditions conditions_before(struct pool *pool);
/* After the rounds have been summarised. It also says whether truth and the counters held up. */
void conditions_update(struct session *session);
/* CPU time in the rounds that was not the workload's. */
double conditions_others_ns(const struct session *session);
