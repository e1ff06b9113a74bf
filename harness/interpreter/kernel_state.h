/* What the files that stand in for the kernel share. Private to this folder. */
#pragma once

#include "interpreter/kernel.h"

/*
 * The fields of a struct lie this far from a pointer to it, past the end of the kernel's own. So a
 * read at one of the kernel's offsets, without CO-RE, finds nothing and faults.
 */
#define FIELDS_FROM 0x7000
#define CONTEXT_BYTES 64

struct task_fields {
    int32_t pid;
    int32_t tgid;
    char comm[COMM_SIZE];
    int32_t exit_state;
    int32_t wake_cpu;
    uint64_t sum_exec_runtime;
    uint64_t group_leader;
    uint64_t cgroups;
    uint64_t start_time; /* last, so that REGION_OLD_TASKS can leave it out */
};

/* It stands for a css_set, its cgroup and that one's kernfs_node, and points to itself. */
struct cgroup_fields {
    uint64_t self;
    uint64_t id;
};

struct kernel_task {
    struct task_fields fields;
    uint64_t pointer; /* 0 until it has been described */
    uint64_t cgroup_id;
    uint64_t earlier_ns; /* its run time before the timeline */
};

enum kernel_event { ON_SWITCH, ON_FORK, ON_NEW_TASK, ON_EXEC, ON_EXIT, ON_FREE, EVENT_KINDS };

/* An argument of a raw tracepoint, or a field of a classic one. */
enum context_source {
    FROM_NOWHERE,
    FROM_FIRST_TASK, /* in the order of the tracepoint's arguments */
    FROM_FIRST_ID,
    FROM_FIRST_NAME,
    FROM_SECOND_TASK,
    FROM_SECOND_ID,
    FROM_SECOND_NAME,
};

struct context_field {
    const char *name;
    uint32_t offset;
    uint32_t size;
    enum context_source source;
};

struct attachment {
    enum kernel_event event;
    const struct context_field *fields; /* they end with one that has no name */
    struct machine_program *program;
};

struct kernel {
    struct kernel_options options;
    LIST(struct kernel_task) tasks; /* each CPU's idle task, and then the timeline's by number */
    LIST(struct cgroup_fields) cgroups;
    struct index cgroups_by_id;
    LIST(struct attachment) attachments;
    struct kernel_cpu {
        bool has_started;
        uint64_t started_ns;
        __u64 first_readings[COUNTER_MAX];
    } * cpus;
    uint64_t counter_reads;

    /* Of the event that is being played. */
    const struct attachment *attachment;
    const struct simulated_switch *switching; /* NULL for any other */
    const struct kernel_task *involved[2]; /* NULL where the timeline does not say, as the next */
    const struct kernel_task *current;
    uint64_t now_ns;
    uint32_t clock_reads;
};

/* fields.c. False for a hook that a timeline lacks. */
bool fields_of_hook(struct hook hook, struct attachment *attachment);
