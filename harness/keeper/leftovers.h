/* What a keeper leaves if it is killed: its tree's processes and cgroup. */
#pragma once

#include "base/pool.h"

#include <sys/types.h>

/* The folder for a tree of this harness. NULL without cgroup v2. Its keeper holds a lock on it. */
const char *leftovers_cgroup_folder(struct pool *pool, const char *cgroup_name);
/* For a keeper that is dead, and not yet reaped. `cgroup` may be NULL. */
void leftovers_remove(pid_t keeper, const char *cgroup);
/* The trees beneath this process's cgroup whose harness and keeper were both killed. */
void leftovers_remove_abandoned(void);
