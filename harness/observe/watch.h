/* Watches BPF programs that others have loaded: what each took in an interval, and whose it is. */
#pragma once

#include "host/programs.h"

/* With neither, every program that runs. */
struct watch_target {
    uint32_t program; /* its id */
    uint32_t pid;     /* the programs of this process and its descendants */
};

struct watched_program {
    uint32_t id;
    const char *name;
    const char *hook;
    uint32_t owner_pid; /* 0 if no process holds it, as when it is pinned */
    const char *owner;
    struct program_stats growth;
};

struct watch_sample {
    double wall_ns;
    LIST(struct watched_program) programs; /* the dearest first */
    struct program_stats total;
    double user_ns; /* of the process and its descendants; NAN for other targets */
};

struct watch;

/* Finds a program by its name, or else a process that holds programs. `matched` says which. */
bool watch_find(struct pool *pool, const char *name, struct watch_target *target,
                const char **matched, struct error *err);
/* Keeps statistics on until `pool` dies. NULL on failure. */
struct watch *watch_open(struct pool *pool, struct watch_target target, struct error *err);
/* What happened since the last call, or since it was opened. It belongs to `pool`. */
bool watch_read(struct watch *watch, struct pool *pool, struct watch_sample *sample,
                struct error *err);
