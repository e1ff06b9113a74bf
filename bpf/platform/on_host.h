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
    __u32 number; /* small and dense: where the simulator keeps this task's totals */
};

/* What a CPU would read at one switch. */
struct moment {
    __u64 now_ns;
    __u64 readings[COUNTER_MAX];
    __u32 cpu;
};

struct env {
    struct settings settings;
    struct shared_state shared;
    struct cpu_state *cpus;
    const struct moment *moment;
    __u64 counter_reads;
};

typedef void switch_handler(struct env *env, struct task_struct *prev, struct task_struct *next);

#define settings_of(env) (&(env)->settings)
#define shared_state(env) (&(env)->shared)
#define cpu_state(env) (&(env)->cpus[(env)->moment->cpu])
#define cpu_number(env) ((env)->moment->cpu)
#define read_clock(env) ((env)->moment->now_ns)

static inline bool read_counter(struct env *env, int counter, __u64 *value)
{
    env->counter_reads++;
    *value = env->moment->readings[counter];
    return true;
}

#define ON_SWITCH(name)                                                                            \
    switch_handler name##_on_switch;                                                               \
    void name##_on_switch(struct env *env __attribute__((unused)),                                 \
                          struct task_struct *prev __attribute__((unused)),                        \
                          struct task_struct *next __attribute__((unused)))

__u64 swap_reading(struct env *env, int counter, __u32 cpu, __u64 reading);
__u64 take_start(struct env *env, __u32 tid);
void store_start(struct env *env, __u32 tid, __u64 start_ns);
struct process_entry *find_process(struct env *env, __u32 pid);
void insert_process(struct env *env, __u32 pid);
struct process_entry *thread_entry(struct env *env, __u32 pid, __u32 tid);
/* Opening a task's totals may move those returned before. */
struct task_totals *find_totals(struct env *env, struct task_struct *task);
struct task_totals *open_totals(struct env *env, struct task_struct *task);
