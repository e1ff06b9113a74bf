/* A timeline: every switch of one round, in order, from a recording or from a tracer's file. */
#pragma once

#include "platform/simulated.h"
#include "result/result.h"
#include "timeline/input.h"
#include "truth_abi.h"

#include <stdio.h>

#define TIMELINE_CPU_LIMIT SIMULATED_CPU_LIMIT
#define IDLE_TASK 0
#define CPU_UNKNOWN UINT32_MAX

#define SOURCE_RECORDED "recorded"
#define SOURCE_IMPORTED "imported"
#define SOURCE_SYNTHETIC "synthetic"

/* Tasks are numbered from 1 in the order of their first mention. */
struct timeline_task {
    uint32_t tid;
    uint32_t pid;
    uint32_t local_pid; /* 0 if it was outside the recorder's PID namespace */
    uint32_t workload;  /* 0 is background */
    uint64_t process_start_ns;
    uint64_t cgroup_id;
    __u64 totals[TOTAL_COUNT];
    char name[COMM_SIZE]; /* empty if it was withheld */
    uint64_t start_ns;    /* its own; 0 if that is not known */
};

/* These numbers are in the file format. */
enum event_kind {
    EVENT_SWITCH = 0,
    EVENT_DROP = 1,
    EVENT_INTERVAL = 2, /* the live run drained its maps */
    EVENT_END = 3,
    EVENT_EXISTING = 4, /* from here on: about a task. This one was there before the start. */
    EVENT_FORK = 5,
    EVENT_EXEC = 6,
    EVENT_EXIT = 7,
    EVENT_FREE = 8,
    EVENT_SNAPSHOT = 9,
    EVENT_JOIN = 10, /* the cgroup that is watched */
    EVENT_LEAVE = 11,
    EVENT_CGROUP = 12, /* from here on: not about a task */
    EVENT_COST = 13,
    EVENT_KIND_COUNT,
};

struct timeline_event {
    enum event_kind kind;
    uint32_t cpu; /* may be CPU_UNKNOWN for what happens to a task */
    uint64_t time_ns;
    uint32_t task; /* at a switch, the outgoing one */
    uint32_t next;
    uint32_t parent;     /* at a fork; 0 if it is not known */
    uint64_t runtime_ns; /* the outgoing task's total */
    __u64 readings[COUNTER_MAX];
    uint64_t dropped;
    uint64_t program_ns; /* what a live probe took for each call */
    uint64_t cgroup_id;
    const char *cgroup_name;    /* holds until the next event */
    double scales[COUNTER_MAX]; /* undo multiplexing over the interval that ends */
    /* The slice that a switch ends, if its beginning was seen. */
    bool has_slice;
    uint64_t slice_ns;
    __u64 slice_counts[COUNTER_MAX];
};

struct timeline_cpu {
    bool unbroken; /* the last switch here was seen, and nothing dropped since */
    uint32_t running;
    uint64_t since_ns;
    __u64 readings[COUNTER_MAX];
};

struct unread_lines {
    size_t count;
    size_t first; /* its number, from 1 */
};

struct timeline {
    struct pool *pool;
    const char *path;
    FILE *stream;
    struct input *input;
    /* The run that made it, with one scenario and no figures. */
    struct result header;
    size_t counter_count;
    LIST(struct timeline_task) tasks;
    struct timeline_cpu *cpus;
    uint64_t switches;
    uint64_t dropped;
    uint64_t breaks; /* switches that did not follow on from the one before, with no drop marked */
    struct unread_lines damaged_lines; /* of a tracer's text: switches that could not be read */
    struct unread_lines foreign_lines; /* and lines that are no event */
    bool cut_off;
    uint64_t offset;      /* of this round in its file; once it has ended, of the next */
    bool has_another;     /* round, once this one has ended */
    bool wall_clock_only; /* it has no run-time totals, so slices stand in for them */
    /* The format's own part. It leaves `has_slice` and what follows to timeline_next(). */
    bool (*read)(struct timeline *timeline, struct timeline_event *event, struct error *err);
    void *state;
};

/* Tells the format by the content, of a file or a folder. "-" is standard input. NULL on failure.
 */
struct timeline *timeline_open(struct pool *pool, const char *path, struct error *err);
/* `stream` is the caller's; `path` is for messages. */
struct timeline *timeline_open_stream(struct pool *pool, FILE *stream, const char *path,
                                      struct error *err);
/* The file's next round, which replaces `timeline`. Its header stays valid. NULL on failure. */
struct timeline *timeline_following(struct timeline *timeline, struct error *err);
/* The last event is EVENT_END, even in a file that was cut off. Updates `tasks`. */
bool timeline_next(struct timeline *timeline, struct timeline_event *event, struct error *err);
const struct scenario_result *timeline_scenario(const struct timeline *timeline);
/* One more than the highest CPU that its header allows for. */
uint32_t timeline_cpu_count(const struct timeline *timeline);
/* Refuses a timeline whose counters or kind of truth differ from the first's. */
bool timeline_check_alike(const struct timeline *first, const struct timeline *other,
                          struct error *err);
const char *timeline_task_name(const struct timeline_task *task);
/* Once it has been read to the end: what a user should know of its file. */
void timeline_add_warnings(const struct timeline *timeline, struct pool *pool, text_list *warnings);

/* For the formats' readers: fails if a read of the stream has. */
bool timeline_check_stream(const struct timeline *timeline, struct error *err);
/* For timeline_open(): each reads what comes before the first event. */
bool recording_begin(struct timeline *timeline, struct error *err);
bool trace_begin(struct timeline *timeline, struct error *err);
/* Likewise of its gaps, from the totals of one round or of many. */
void timeline_warn_of_losses(struct pool *pool, text_list *warnings, uint64_t switches,
                             uint64_t dropped, uint64_t breaks);
