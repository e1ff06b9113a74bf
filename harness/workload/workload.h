/* A scenario's workloads: process trees that the harness starts, each under a keeper. */
#pragma once

#include "scenario/scenario.h"

#include <sys/types.h>

struct workloads;

/*
 * Starts the keepers and runs each "prepare". With `repeat`, a workload that ends is prepared and
 * started again. NULL on failure. Everything ends with `pool`.
 */
struct workloads *workloads_prepare(struct pool *pool, const struct scenario *scenario, bool repeat,
                                    struct error *err);
bool workloads_start(struct workloads *workloads, struct error *err);
/* Sleeps until then, or until all have ended. Fails if one has failed, with its last output. */
bool workloads_wait(struct workloads *workloads, uint64_t deadline_ns, struct error *err);
bool workloads_ended(const struct workloads *workloads);
/* Takes them off the CPUs until they are stopped. Their processes live on. */
bool workloads_pause(struct workloads *workloads, struct error *err);
/* Ends every process of theirs, and waits until all are reaped. */
bool workloads_stop(struct workloads *workloads, struct error *err);

/* Everything that this process starts belongs to workload `index`. */
pid_t workloads_keeper(const struct workloads *workloads, size_t index);
/* The folder that holds their cgroups, or NULL. */
const char *workloads_parent_cgroup(const struct workloads *workloads, struct pool *pool);
bool workloads_have_cgroups(const struct workloads *workloads);
/* Whether a command that ran once left processes behind that had to be ended. */
bool workloads_left_daemons(const struct workloads *workloads);
/* After stopping: their CPU time since the start, from their cgroups or else from wait4. */
double workloads_total_cpu_ns(const struct workloads *workloads);
/* The running total of those that count their progress; NAN if none has begun to. */
double workloads_progress(const struct workloads *workloads);
/* Their CPU time so far; NAN without cgroups. */
double workloads_cpu_ns(const struct workloads *workloads, bool only_with_progress);
