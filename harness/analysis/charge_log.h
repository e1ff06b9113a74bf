/*
 * The charge log of one accuracy round: who existed, and what truth and each variant say that they
 * used, interval by interval. A live round and a replay fill them alike.
 */
#pragma once

#include "base/index.h"
#include "subject/charge.h"

#define TRUTH_COLUMN 0
/* Variant V has column V + 1. */
#define VARIANT_COLUMN(variant) ((variant) + 1)

struct logged_process {
    uint32_t pid;       /* as BPF sees it */
    uint32_t local_pid; /* 0 outside the harness's PID namespace, where truth is unknown */
    uint64_t start_ns;
    uint64_t cgroup_id;
    uint32_t workload;      /* from 1; 0 is background */
    uint32_t earlier;       /* the previous holder of this pid, or INDEX_NONE */
    uint32_t last_interval; /* in which it is known to have been alive */
    char comm[COMM_SIZE];
    bool is_tool; /* the harness started it within the round, to scrape an agent */
    /* For dividing what a variant bills it, in an interval in which it joins or leaves the
     * workload. */
    bool outside;
    uint32_t split_interval;
    float true_parts[2][METRIC_MAX]; /* in that interval: inside, then outside */
};

struct logged_cgroup {
    uint64_t id;
    const char *name; /* NULL if it is not known */
};

struct logged_charge {
    uint32_t process; /* INDEX_NONE if the charge named none */
    uint32_t tid;     /* 0 if not known */
    uint32_t interval;
    uint16_t column;
    bool thread_only; /* its process has been charged already */
    bool outside;     /* its process was not in the workload at the time */
    double values[METRIC_MAX];
    bool names_cgroup;  /* as in its charge */
    uint64_t cgroup_id; /* that it names; else its process's, once its interval has ended */
};

struct log_column {
    double idle_ns;
    double processes_ns; /* billed to all but the idle task, known to the log or not */
    double threads_ns;   /* the part of that under an id which only a thread has */
    double unserved_ns;  /* true time in cgroups of the background that an agent does not serve */
    double squares_ns2;  /* over the workload's tasks */
};

struct charge_log {
    struct pool *pool;
    size_t variant_count;
    struct log_column *columns;
    LIST(struct logged_process) processes;
    LIST(struct logged_charge) entries;
    number_list
        interval_ends_ns; /* from the start of the round; its length is the current interval */
    size_t placed;        /* the entries whose interval has ended */
    bool is_folded;       /* so they no longer tell intervals apart */
    LIST(struct logged_cgroup) cgroups; /* in which a process of the workload has been */
    struct index by_cgroup_id;
    struct index by_pid;
    struct index by_local_pid;
    struct index by_tid;
};

struct charge_log *charge_log_new(struct pool *pool, size_t variant_count);
/* Returns the position of that process, which it adds if it is new. */
uint32_t charge_log_process(struct charge_log *log, uint32_t pid, uint32_t local_pid,
                            uint64_t start_ns);
void charge_log_add_thread(struct charge_log *log, uint32_t process, uint32_t tid);
/* The process that a charge made in the current interval belongs to, or INDEX_NONE. */
uint32_t charge_log_owner(const struct charge_log *log, const struct charge *charge);
/* Adds it if it is new. The pointer holds until the next is added. */
struct logged_cgroup *charge_log_cgroup(struct charge_log *log, uint64_t id);
/* Its path below the workloads' or the watched cgroup, or else its id. */
const char *charge_log_cgroup_name(const struct charge_log *log, struct pool *pool, uint64_t id);
/* Adds to an entry of truth's. */
void charge_log_add_truth(struct charge_log *log, uint32_t entry, const double values[METRIC_MAX]);
void charge_log_add(struct charge_log *log, size_t column, const struct charge *charge);
/* Once the last interval has ended: an entry that has its own interval and cgroup. */
void charge_log_add_placed(struct charge_log *log, struct logged_charge entry);
/* `end_ns` is from the start of the round. */
void charge_log_end_interval(struct charge_log *log, double end_ns);
/* Between intervals: sums the entries that differ in nothing else. Their positions change. */
void charge_log_fold(struct charge_log *log);
/* The entry's process, or one that stands for the background. */
const struct logged_process *charge_log_billed(const struct charge_log *log,
                                               const struct logged_charge *entry);
/* Whether it is scored at all: its truth is known, and it is no tool. */
bool charge_log_counts(const struct logged_process *process);
/* The true time of the tools that lay among the workload, as all do with --system. */
double charge_log_tools_ns(const struct charge_log *log);
/* For figures that are only a split: scales the column's time so that it adds up to truth's. */
void charge_log_scale_to_truth(struct charge_log *log, size_t column);
