/*
 * Follows tasks through the truth reader's events: who is in the workload, and what each truly
 * used.
 */
#pragma once

#include "analysis/history.h"
#include "host/events.h"
#include "truth_abi.h"

/* Who counts as the workload. */
struct membership {
    /* Local pids: workload N is all that keeper N starts. 0 for one that is background. */
    LIST(uint32_t) keepers;
    bool whole_system;
    bool by_cgroup;   /* a task counts while it is in the cgroup that is watched */
    uint32_t harness; /* local pid: never a member */
};

struct known_task {
    uint32_t process;
    uint32_t tid;
    uint32_t child_workload; /* the workload of its children */
    uint32_t exit_interval;  /* INDEX_NONE until it exits */
    uint32_t entry;          /* its latest in the log, or INDEX_NONE */
    bool ended;
    bool outside; /* the cgroup that is watched */
    bool crossed; /* its last event was a move into that cgroup, or out of it */
    uint64_t first_seen_ns;
    uint64_t totals[TOTAL_COUNT];
};

struct task_table {
    struct charge_log *log;
    struct history *history; /* NULL, or it gets every task, in the order of `tasks` */
    event_list counted;
    struct membership membership;
    bool begun;         /* until then, events only set each task's starting totals */
    bool stopped;       /* from then on nothing is logged */
    double unlogged_ns; /* the workload's time before the one and after the other */
    LIST(struct known_task) tasks;
    struct index living; /* by address */
    /* The keepers' descendants whose final totals, and whose release, are still to come. */
    size_t running_members;
    size_t unfreed_members;
};

/* Returns the task's position in `tasks`, or INDEX_NONE if the event is of no use. */
uint32_t task_table_take(struct task_table *table, const struct task_event *event);
/* Whether a keeper started it. */
bool task_table_is_member(const struct task_table *table, const struct known_task *task);
/* Logs the growth of a task's totals as truth. */
void task_table_log_growth(struct task_table *table, struct known_task *task,
                           const __u64 totals[TOTAL_COUNT]);
/* Growth from now on is the workload's, or with `outside` the background's. */
void task_table_place(struct task_table *table, struct known_task *task, bool outside);
