/* The few kernel types that the programs read. CO-RE finds their real layout at load time. */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kernfs_node {
    __u64 id;
};

struct cgroup {
    int level;
    struct kernfs_node *kn;
};

/* A cgroup begins with one of these, which points back to it. */
struct cgroup_subsys_state {
    struct cgroup_subsys_state *parent;
    struct cgroup *cgroup;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct pid_namespace;

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct rq;

struct cfs_rq {
    struct rq *rq;
    unsigned int h_nr_queued;   /* 6.14 */
    unsigned int h_nr_runnable; /* 6.14 */
    unsigned int h_nr_delayed;  /* 6.12.x and 6.13 */
};

struct rq {
    unsigned int nr_running;
    struct cfs_rq cfs;
    int cpu;
    __u64 nr_switches;
};

struct sched_entity {
    __u64 sum_exec_runtime;
    struct cfs_rq *cfs_rq;
};

struct list_head {
    struct list_head *next;
};

struct signal_struct {
    struct list_head thread_head;
};

struct task_struct {
    unsigned int __state;
    struct sched_entity se;
    int exit_state;
    int pid;  /* the thread's id */
    int tgid; /* the process's id */
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct list_head thread_node;
    struct signal_struct *signal;
    unsigned long nvcsw;
    unsigned long nivcsw;
    __u64 start_time;
    unsigned long min_flt;
    unsigned long maj_flt;
    char comm[16];
    struct css_set *cgroups;
};

/* Before Linux 5.14. */
struct task_struct___plain_state {
    long state;
};

struct seq_file;

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

/* The kernel lets only GPL-compatible programs read its structures. */
char program_license[] SEC("license") = "Dual MIT/GPL";

#define DEFINE_MAP(name, kind, key_type, value_type, entries)                                      \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_##kind);                                                         \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
        __uint(max_entries, entries);                                                              \
    } name SEC(".maps")

/* The loader sizes it. */
#define DEFINE_RING(name)                                                                          \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_RINGBUF);                                                        \
        __uint(max_entries, 1 << 16);                                                              \
    } name SEC(".maps")

static __always_inline void *array_entry(void *map, __u32 position)
{
    return bpf_map_lookup_elem(map, &position);
}

/* At a switch: whether the outgoing task has exited, and so will never run again. */
static __always_inline bool leaves_for_good(const struct task_struct *prev)
{
    enum { TASK_DEAD = 0x80 };
    if (bpf_core_field_exists(prev->__state))
        return prev->__state & TASK_DEAD;
    return ((const struct task_struct___plain_state *)prev)->state & TASK_DEAD;
}

/* From Clang 20, __sync_fetch_and_add always fetches, and that takes Linux 5.12. */
#define add_atomically(total, amount) ((void)__atomic_fetch_add(total, amount, __ATOMIC_RELAXED))
