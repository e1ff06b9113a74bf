/* The processes of one program: those in a cgroup, or a process and its descendants. */
#pragma once

#include "base/pool.h"

struct process_set {
    const char *cgroup; /* its folder; if NULL, the next two count */
    uint32_t root;
    bool leaves_out_root;
};

id_list process_set_members(struct pool *pool, struct process_set set);
/* A running total, with that of members that have ended. NAN once the set is gone. */
double process_set_cpu_ns(struct process_set set);
/* The sum of the most memory that each has had resident. */
double processes_peak_bytes(id_list pids);
