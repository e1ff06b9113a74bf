/* A process tree that the harness starts: what to run, and how. */
#pragma once

#include "host/cpus.h"
#include "host/events.h"
#include "keeper/measure.h"

/* Replaced, when a tree starts, by an empty folder of its own. */
#define SCRATCH "{scratch}"
/* Replaced by a port of loopback that was free: an agent's own, or the one that workloads share. */
#define PORT_PLACEHOLDER "{port}"

/* What results and timelines hold in place of a command's arguments. */
#define ARGUMENTS_LEFT_OUT "[arguments left out]"

enum progress_kind { PROGRESS_NONE, PROGRESS_PAGE, PROGRESS_FILE, PROGRESS_EVENT };

/* Where a workload's running total of work done is found. */
struct progress_source {
    enum progress_kind kind;
    const char *file;
    struct event event;
};

/* Under crun, a container's processes live in a child of its cgroup. */
enum runtime { RUNTIME_RUNC, RUNTIME_CRUN, RUNTIME_COUNT };

extern const char *const runtime_names[RUNTIME_COUNT];

struct container {
    const char *name; /* NULL if the tree is not to look like one */
    enum runtime runtime;
};

struct tree_spec {
    text_list run;
    text_list prepare;     /* may be empty */
    text_list ready;       /* the same; it exits 0 once `run` can be used */
    const char *directory; /* NULL: the current one */
    cpu_list cpus;         /* empty: all that are allowed */
    struct container container;
    struct progress_source progress;
    LIST(struct measure) measures;
    bool is_background; /* its processes are not scored */
    /* It keeps the harness's privileges, runs at the highest priority, and must not end. */
    bool is_agent;
    text_list environment; /* NAME=VALUE, added to the harness's own */
    text_list secrets;     /* blanked out wherever its output is quoted */
    bool keeps_arguments;  /* they may be stored: the commands are ours, or the user has said so */
};

/* The path to execute, or NULL. switchmark-load is found beside the running program. */
const char *tree_find_program(struct pool *pool, const char *name, const char *directory);
/* Whether a command, a path or a variable of its has that placeholder. */
bool tree_mentions(const struct tree_spec *spec, const char *placeholder);

/* Adds NAME=VALUE to its environment, and the value to its secrets. */
void tree_add_variable(struct pool *pool, struct tree_spec *spec, const char *setting);
void tree_add_secret(struct pool *pool, struct tree_spec *spec, const char *secret);

/*
 * A command as it may be stored. Any argument could be a password, so unless `keeps_arguments`
 * this is the program, followed by ARGUMENTS_LEFT_OUT if it had any.
 */
text_list tree_public_words(struct pool *pool, text_list command, bool keeps_arguments);
/* The same on one line, quoted for a shell. */
const char *tree_public_line(struct pool *pool, text_list command, bool keeps_arguments);
