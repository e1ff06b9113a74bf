/* What a variant attributed to one process or thread since it was last read. */
#pragma once

#include "abi.h"
#include "base/pool.h"

enum charge_owner {
    OWNER_THREAD,      /* pid and tid: counts for the thread and for its process */
    OWNER_PROCESS,     /* pid alone; 0 is the idle task */
    OWNER_THREAD_COPY, /* pid and tid: the thread's part of a charge to its process */
    OWNER_TID,         /* tid alone */
    OWNER_LOCAL_PID,   /* a process id in the harness's PID namespace */
};

struct charge {
    enum charge_owner owner;
    uint32_t pid;
    uint32_t tid;
    uint64_t alive_ns; /* a moment when it was alive, to tell apart holders of one id; or 0 */
    double values[METRIC_MAX];
    double squares_ns2; /* the sum of the squared slices, from a variant that keeps it */
    bool names_cgroup;  /* else it goes to the cgroup that the process is truly in */
    uint64_t cgroup_id;
};

typedef LIST(struct charge) charge_list;

/* The charge for the growth from `*last` to `now`. Advances `*last`; false if nothing grew. */
bool charge_from_totals(const struct task_totals *now, struct task_totals *last,
                        struct charge *charge);
/* Adds them all to `to`, which grows in `pool`, and leaves `from` empty. */
void charges_move(struct pool *pool, charge_list *from, charge_list *to);
