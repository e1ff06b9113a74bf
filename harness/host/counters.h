/* Perf counters, one descriptor for each online CPU. They close with their pool. */
#pragma once

#include "host/cpus.h"
#include "host/events.h"

#include <sys/types.h>

enum counter_choice { COUNTERS_AUTO, COUNTERS_HARDWARE, COUNTERS_SOFTWARE, COUNTERS_NONE };

bool counter_choice_parse(const char *text, enum counter_choice *choice, struct error *err);
const char *counter_choice_name(enum counter_choice choice);

struct counter_fd {
    int cpu;
    int fd;
};

struct counter {
    struct event event;
    LIST(struct counter_fd) fds;
};

struct counters {
    const char *set; /* "hardware", "software" or "none" */
    LIST(struct counter) open;
    text_list missing; /* why each of the other events did not open */
};

/* As the kernel reports it. A multiplexed counter runs for only part of the time it is enabled. */
struct reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

/* `events`, if there are any, replace the set that `choice` names. */
bool counters_open(struct pool *pool, enum counter_choice choice, event_list events,
                   struct counters *counters, struct error *err);
/* Whether any hardware counter opens. */
bool counters_have_pmu(void);
bool counter_open(struct pool *pool, struct event event, struct counter *counter,
                  struct error *err);
/* Counts for the descendants of `pid`, from when they call exec. */
bool counter_open_inherited(struct pool *pool, struct event event, pid_t pid, bool user_mode_only,
                            struct counter *counter, struct error *err);
/* Overflows on each online CPU every `period` events, for a perf_event program. It starts disabled.
 */
bool counter_open_sampling(struct pool *pool, struct event event, uint64_t period,
                           struct counter *counter, struct error *err);
/* All zero for a CPU that has gone offline. */
struct reading counter_read_fd(int fd);
/* Summed over CPUs. */
struct reading counter_read(const struct counter *counter);
/* What to multiply the growth of a count by, to undo multiplexing. NAN if it never ran. */
double reading_scale(struct reading before, struct reading after);

/* A hybrid CPU has a PMU for each core type: these are their folders. Elsewhere it is empty. */
text_list core_type_pmus(struct pool *pool);
/* The event as the PMU of `cpu`'s core type knows it. */
struct event event_on_cpu(struct event event, int cpu);
