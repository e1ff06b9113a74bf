/* The records that truth.c sends to the harness. */
#pragma once

#include "abi.h"

enum task_event_kind {
    TASK_EVENT_FORK,
    TASK_EVENT_EXEC,
    TASK_EVENT_EXIT,
    TASK_EVENT_FREE,
    TASK_EVENT_SNAPSHOT,
    TASK_EVENT_LAST_SWITCH,
    TASK_EVENT_MOVE,   /* to another cgroup */
    TASK_EVENT_SWITCH, /* a struct switch_event */
};

/* The kernel's own totals for one task. */
enum kernel_total {
    TOTAL_RUNTIME_NS,
    TOTAL_MINOR_FAULTS,
    TOTAL_MAJOR_FAULTS,
    TOTAL_SWITCHES,
    TOTAL_COUNT,
};

/* A task is known by its address, which unlike its ids stays the same from fork to free. */
struct task_event {
    __u16 kind;
    __u16 cpu;
    __u32 local_pid; /* in the harness's PID namespace; 0 outside it */
    __u64 time_ns;
    __u64 task;
    __u64 parent; /* at a fork */
    __u64 start_ns;
    __u64 process_start_ns;
    __u64 cgroup_id;
    __u64 totals[TOTAL_COUNT];
    __u32 pid;
    __u32 tid;
    __u32 local_tid;
    __u32 in_target; /* lies beneath the cgroup being watched */
    char comm[COMM_SIZE];
};

/* Only as many readings are sent as there are counters. */
struct switch_event {
    __u16 kind;
    __u16 cpu;
    __u32
        dropped; /* switches on this CPU that found the buffer full, since the last that did not */
    __u64 time_ns;
    __u64 prev; /* 0 for the idle task */
    __u64 next;
    __u64 prev_runtime_ns;
    __u64 readings[COUNTER_MAX];
};
