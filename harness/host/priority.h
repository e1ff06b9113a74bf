/* Scheduling priority, for what must keep pace on a machine that the workload keeps busy. */
#pragma once

#include "base/pool.h"

/* Gives the calling thread, and what it starts, the highest nice level that the host allows. */
void priority_raise(void);
/*
 * The same for a whole session, which must be the caller's own. With autogroups, a nice level
 * counts only within a session.
 */
void priority_raise_session(void);
/* As priority_raise(), until `pool` dies. */
void priority_raise_for(struct pool *pool);
