/*
 * A scenario's workloads: process trees that the harness starts, each under a keeper. A *service*
 * is one that has "ready". Prepare them, bring the services up, start them all, and stop them.
 */
#pragma once

#include "scenario/scenario.h"

#include <sys/types.h>

struct workloads;

/* How long they go on. */
enum lifetime {
    LIFE_REPEATED,       /* one that ends is prepared and started again */
    LIFE_ONCE,           /* until all but the services have ended */
    LIFE_UNTIL_MEASURED, /* until those with measures have; meanwhile the others are repeated */
};

/* How a caller passes a short time, in which it must call workloads_wait(). */
struct pastime {
    bool (*pass)(const void *context, uint64_t length_ns, struct error *err);
    const void *context;
};

/*
 * Starts the keepers, and runs each "prepare" that no service comes before. NULL on failure.
 * Everything ends with `pool`.
 */
struct workloads *workloads_prepare(struct pool *pool, const struct scenario *scenario,
                                    enum lifetime lifetime, struct error *err);
/* Lets their progress be read. It comes before any starts, and an event is not free to count. */
bool workloads_count_progress(struct pool *pool, struct workloads *workloads, struct error *err);
bool workloads_have_services(const struct workloads *workloads);
/* Starts them in turn as far as the last service, waiting for each service, and prepares the rest.
 */
bool workloads_bring_up(struct workloads *workloads, struct pastime pastime, struct error *err);
/* Starts the rest, and lets those that are paused go on. */
bool workloads_start(struct workloads *workloads, struct error *err);
/* Sleeps until then, or until they have ended. Fails if one has failed, with its last output. */
bool workloads_wait(struct workloads *workloads, uint64_t deadline_ns, struct error *err);
bool workloads_ended(const struct workloads *workloads);
/* Once they have: the longest that a command took. */
double workloads_elapsed_ns(const struct workloads *workloads);
/* Likewise, a reading for each measure of workload `index`. */
const struct measure_reading *workloads_readings(const struct workloads *workloads, size_t index);
/* Takes them off the CPUs. Their processes live on. */
bool workloads_pause(struct workloads *workloads, struct error *err);
/* Ends every process of theirs, and waits until all are reaped. */
bool workloads_stop(struct workloads *workloads, struct error *err);

/* Everything that this process starts belongs to workload `index`. */
pid_t workloads_keeper(const struct workloads *workloads, size_t index);
/* The folder that holds their cgroups, or NULL. */
const char *workloads_parent_cgroup(const struct workloads *workloads, struct pool *pool);
/* What reports call the cgroup at that path from there: the path, but for a container's name. */
const char *workloads_cgroup_name(const struct workloads *workloads, struct pool *pool,
                                  const char *path);
bool workloads_have_cgroups(const struct workloads *workloads);
/* Whether a command that ran once left processes behind that had to be ended. */
bool workloads_left_daemons(const struct workloads *workloads);

struct workloads_time {
    double scored_ns;
    double background_ns;
};

/* After stopping: their CPU time since the start, from their cgroups or else from wait4. */
struct workloads_time workloads_total_cpu(const struct workloads *workloads);
/* Their CPU time so far; NAN without cgroups. The pace is set by those with progress, and services.
 */
double workloads_cpu_ns(const struct workloads *workloads, bool only_setting_pace);

/* The running total of those that count their progress; NAN if none has begun to. */
bool workloads_progress(struct workloads *workloads, double *done, struct error *err);
/* Returns once the progress of each that counts it has moved. Fails if one's stands still. */
bool workloads_await_progress(struct workloads *workloads, struct pastime pastime,
                              struct error *err);
