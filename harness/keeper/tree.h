/* A process tree that the harness starts: what to run, and how. */
#pragma once

#include "host/cpus.h"

/* Replaced, when a tree starts, by an empty folder of its own. */
#define SCRATCH "{scratch}"

struct tree_spec {
    text_list run;
    text_list prepare;     /* may be empty */
    const char *directory; /* NULL: the current one */
    cpu_list cpus;         /* empty: all that are allowed */
    bool counts_progress;
    /* It keeps the harness's privileges, runs at the highest priority, and must not end. */
    bool is_agent;
    text_list environment; /* NAME=VALUE, added to the harness's own */
    text_list secrets;     /* blanked out wherever its output is quoted */
};

/* The path to execute, or NULL. switchmark-load is found beside the running program. */
const char *tree_find_program(struct pool *pool, const char *name, const char *directory);
bool tree_needs_scratch(const struct tree_spec *spec);
