/* Tells the objects' lanes what happens to tasks between switches. Private to this folder. */
#pragma once

#include "timeline/lanes.h"

struct announced_task {
    uint64_t earlier_ns;
    uint32_t cpu; /* that it is running on, or CPU_UNKNOWN */
    bool is_announced;
    char name[COMM_SIZE];
};

struct announcer {
    struct pool *pool;
    const struct timeline *timeline;
    struct lanes *lanes;
    uint32_t cpus;
    LIST(struct announced_task) tasks;
    struct index leaders; /* by process id */
};

struct announcer announcer_new(struct pool *pool, const struct timeline *timeline,
                               struct lanes *lanes);
/* Takes each event before the lanes do. Refuses a CPU that the timeline's host does not have. */
bool announce(struct announcer *announcer, const struct timeline_event *event, struct error *err);
