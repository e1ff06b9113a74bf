/* Processes as /proc lists them. */
#pragma once

#include "base/pool.h"

#include <stdint.h>

struct procfs_process {
    uint32_t pid;
    uint32_t parent;
    uint64_t cpu_ticks;    /* user and system, of all its threads */
    uint64_t reaped_ticks; /* the same, of the children that it has waited for */
    uint64_t start_ticks;
    uint32_t session;
};

bool procfs_scan(void (*visit)(const struct procfs_process *process, void *context), void *context,
                 struct error *err);
/* This process's id as /proc has it, which is not getpid() if /proc is another namespace's. */
uint32_t procfs_own_pid(void);
/* Fails if it is. */
bool procfs_check_own(struct error *err);
/* NULL for a process that has gone. */
const char *procfs_name(struct pool *pool, uint32_t pid);
/* Whether this process is in a PID namespace that hides some of the host's. */
bool procfs_is_confined(void);
