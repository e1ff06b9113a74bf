/* The platform layer on the host. See platform.h; harness/subject/simulator.c is the other half. */
#pragma once

#include "abi.h"

#include <stdbool.h>
#include <stddef.h>

#define UNROLL

/* The fields that variants read, under the kernel's names. */
struct task_struct {
    struct {
        __u64 sum_exec_runtime;
    } se;
    __u64 start_time;
    __u32 pid;
    __u32 tgid;
    int exit_state;
    __u32 number; /* small and dense: where the simulator keeps this task's totals */
};

struct env {
    struct settings settings;
    struct shared_state shared;
    struct cpu_state *cpus;
    size_t cpu_count;
    void *arrays[2]; /* those that host_array() has made */
    /* What a CPU would read at this switch. */
    __u64 now_ns;
    const __u64 *readings;
    __u32 cpu;
    __u64 cgroup_id; /* of the outgoing task */
    __u64 counter_reads;
};

struct switch_handler {
    void (*run)(struct env *env, struct task_struct *prev, struct task_struct *next);
};

#define settings_of(env) (&(env)->settings)
#define shared_state(env) (&(env)->shared)
#define cpu_state(env) (&(env)->cpus[(env)->cpu])
#define cpu_number(env) ((env)->cpu)
#define read_clock(env) ((env)->now_ns)

static inline bool read_counter(struct env *env, int counter, __u64 *value)
{
    env->counter_reads++;
    *value = env->readings[counter];
    return true;
}

#define ON_SWITCH(name)                                                                            \
    static void on_switch(struct env *env, struct task_struct *prev, struct task_struct *next);    \
    const struct switch_handler name##_on_switch = {on_switch};                                    \
    static void on_switch(struct env *env __attribute__((unused)),                                 \
                          struct task_struct *prev __attribute__((unused)),                        \
                          struct task_struct *next __attribute__((unused)))

__u64 swap_reading(struct env *env, int counter, __u32 cpu, __u64 reading);
__u64 take_start(struct env *env, __u32 tid);
void store_start(struct env *env, __u32 tid, __u64 start_ns);
struct process_entry *find_process(struct env *env, __u32 pid);
void insert_process(struct env *env, __u32 pid);
struct process_entry *thread_entry(struct env *env, __u32 pid, __u32 tid);
/* NULL for the idle task. Each call may move the totals returned before. */
struct task_totals *totals_of(struct env *env, struct task_struct *task);
/* The same as a BPF array that is made at its first use: zeroed, and never moved. */
void *host_array(struct env *env, size_t array, size_t entries, size_t entry_size);

#define HOST_ARRAY(env, array, type, entries)                                                      \
    ((type *)((env)->arrays[array] ? (env)->arrays[array]                                          \
                                   : host_array(env, array, entries, sizeof(type))))
