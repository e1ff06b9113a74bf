/* Scheduling priority, for what must keep pace on a machine that the workload keeps busy. */
#pragma once

#include "base/pool.h"

/* Gives the calling thread, and what it starts, the highest nice level that the host allows. */
void priority_raise(void);
/* The same, until `pool` dies. */
void priority_raise_for(struct pool *pool);
