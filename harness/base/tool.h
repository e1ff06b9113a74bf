/*
 * Runs a tool that works for the harness, such as curl, perf or gnuplot, and keeps what it says on
 * standard error. Workloads and agents run under a keeper instead.
 */
#pragma once

#include "base/pool.h"

#include <sys/types.h>

struct tool_options {
    text_list words;       /* the first is looked for on the PATH */
    const char *directory; /* NULL: the current one */
    int input_fd;          /* -1 for no input */
    int output_fd;         /* -1 for a pipe, which becomes tool->output_fd */
    size_t output_limit;   /* 0, or the size of file at which SIGXFSZ ends it */
};

struct tool {
    pid_t pid; /* 0 once it has ended */
    int status;
    int output_fd;
    int errors_fd;
};

bool tool_is_installed(const char *name);
/* NULL on failure. If it is still running when `pool` or the harness dies, it is killed. */
struct tool *tool_start(struct pool *pool, struct tool_options options, struct error *err);
bool tool_has_ended(struct tool *tool);
/* Waits for its end, and returns whether it exited with 0. */
bool tool_succeeds(struct tool *tool);
/* The last lines of its standard error, less those that are blank. */
text_list tool_errors(struct pool *pool, const struct tool *tool);
/* The very last of them. */
const char *tool_complaint(struct pool *pool, const struct tool *tool);
