/*
 * The BPF programs and maps that processes hold, found through their descriptors, and so whatever
 * library loaded them.
 */
#pragma once

#include "host/programs.h"

struct held_program {
    uint32_t id;
    uint32_t pid;     /* the first process that was found to hold it */
    const char *hook; /* as a section would name it; NULL if it is not seen to be attached */
    bool tail_called; /* it is in a table that they hold */
};

struct holdings {
    LIST(struct held_program) programs;
    id_list maps; /* those that the programs use too */
};

/* A process that has gone, or that may not be examined, holds nothing. */
struct holdings holdings_of(struct pool *pool, id_list pids);
/* NULL if it is not among them. */
struct held_program *holdings_program(const struct holdings *holdings, uint32_t id);
