/*
 * Follows tasks through the ledger's sightings: who is in the workload, and what each truly
 * used.
 */
#pragma once

#include "analysis/books.h"
#include "host/events.h"
#include "ledger_abi.h"

/* Who counts as the workload. */
struct membership {
    LIST(uint32_t) keepers; /* local pids: workload N is all that keeper N starts */
    bool whole_system;
    uint32_t harness; /* local pid: never a member */
};

struct census_task {
    uint32_t process;
    uint32_t tid;
    uint32_t bequest;       /* the workload of its children */
    uint32_t exit_interval; /* INDEX_NONE until it exits */
    uint32_t entry;         /* its latest in the books, or INDEX_NONE */
    bool ended;
    uint64_t first_seen_ns;
    uint64_t totals[TOTAL_COUNT];
};

struct census {
    struct books *books;
    event_list counted;
    struct membership membership;
    bool begun; /* until then, sightings only set each task's starting totals */
    LIST(struct census_task) tasks;
    struct index living; /* by address */
    /* The keepers' descendants whose final totals, and whose release, are still to come. */
    size_t running_members;
    size_t unfreed_members;
};

/* Returns the task's position in `tasks`, or INDEX_NONE if the sighting is of no use. */
uint32_t census_take(struct census *census, const struct sighting *sighting);
/* Books the growth of a task's totals as truth. */
void census_book(struct census *census, struct census_task *task, const __u64 totals[TOTAL_COUNT]);
