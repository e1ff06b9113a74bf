/* Control groups in the v2 hierarchy. The harness makes them only beneath its own. */
#pragma once

#include "base/pool.h"

/* The folder of this process's cgroup, or NULL where cgroup v2 is not mounted. */
const char *cgroup_own(struct pool *pool);
/* Takes a folder, or a path from the hierarchy's root as /proc/PID/cgroup gives it. */
bool cgroup_find(struct pool *pool, const char *path, const char **folder, uint64_t *id,
                 struct error *err);
/* CPU time of a cgroup and all beneath it, or NAN. */
double cgroup_cpu_ns(const char *folder);
/* Removes an empty cgroup and those beneath it. */
void cgroup_remove(const char *folder);
