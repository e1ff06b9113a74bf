/* Starting a tree's commands and ending it, from its keeper. Private to this folder. */
#pragma once

#include "keeper/keeper.h"

#include <sys/types.h>

struct launcher;

/* Makes the tree's cgroup, which goes with `pool`, as does its scratch folder. Its commands write
 * to `output_fd`. `task` must last as long. */
struct launcher *launcher_new(struct pool *pool, const struct keeper_task *task, int output_fd);
/* In a process group of its own; but for an agent, as the invoking user. Returns its id, or -1. */
pid_t launcher_start(struct launcher *launcher, text_list command, struct error *err);
/* The same while the last command runs, which keeps its place. The output is dropped. */
pid_t launcher_start_beside(const struct launcher *launcher, text_list command, struct error *err);
/*
 * Signals the last command's group and this process's children; SIGKILL reaches the whole
 * cgroup.
 */
void launcher_signal(struct launcher *launcher, int number);
/* Keeps the tree off the CPUs, or lets it run again. Its processes live on. */
void launcher_pause(struct launcher *launcher, bool paused);
/* NULL where none could be made. */
const char *launcher_cgroup(const struct launcher *launcher);
