/* Control groups in the v2 hierarchy. The harness makes them only beneath its own. */
#pragma once

#include "base/pool.h"

/* The folder of this process's cgroup, or NULL where cgroup v2 is not mounted. */
const char *cgroup_own(struct pool *pool);
/* The folder that shows most of the hierarchy, and the path of the cgroup there. NULL if none. */
const char *cgroup_mount(struct pool *pool, const char **path);
/* Takes a folder, or a path from the hierarchy's root as /proc/PID/cgroup gives it. */
bool cgroup_find(struct pool *pool, const char *path, const char **folder, uint64_t *id,
                 struct error *err);
/* CPU time of a cgroup and all beneath it, or NAN. */
double cgroup_cpu_ns(const char *folder);
/* Removes an empty cgroup and those beneath it. */
void cgroup_remove(const char *folder);
/* The processes in a cgroup and beneath it, less those outside this PID namespace. */
id_list cgroup_processes(struct pool *pool, const char *folder);
/* Calls `visit` for the cgroup and each beneath it, with its path from there; "" for itself. */
void cgroup_walk(const char *folder, void (*visit)(uint64_t id, const char *path, void *context),
                 void *context);
/* Sends SIGKILL to all that is in it and beneath it. */
bool cgroup_kill(const char *folder);
/* Freezes all that is in it and beneath it, waiting up to a second for that; or thaws it. */
bool cgroup_freeze(const char *folder, bool frozen);
