/* The platform layer on the host. See platform.h; harness/subject/builtin/simulator.c is the other
 * half. */
#pragma once

#include "platform/simulated.h"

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

struct host_cpu {
    bool started;
    struct cpu_state state;
    __u64 previous[COUNTER_MAX]; /* the models' last readings */
    void *arrays[2];
};

struct env {
    struct settings settings;
    struct shared_state shared;
    struct host_cpu *cpus;
    size_t cpu_count;
    const struct simulated_switch *now;
    __u32 clock_reads; /* in this call */
    __u64 counter_reads;
};

struct switch_handler {
    void (*run)(struct env *env, const struct simulated_switch *switches, size_t count);
};

#define settings_of(env) (&(env)->settings)
#define shared_state(env) (&(env)->shared)
#define cpu_state(env) (&(env)->cpus[(env)->now->cpu].state)
#define cpu_number(env) ((env)->now->cpu)
#define try_counter(env, counter) ((void)(env), (void)(counter))
#define read_clock(env) ((env)->now->now_ns + ((env)->clock_reads++ ? (env)->now->own_ns : 0))

static inline bool read_counter(struct env *env, int counter, __u64 *value)
{
    env->counter_reads++;
    *value = env->now->readings[counter];
    return true;
}

static inline struct task_struct as_in_kernel(const struct simulated_task *task)
{
    return (struct task_struct){{task->runtime_ns}, task->start_ns, task->tid,
                                task->pid,          task->exited,   task->number};
}

/* At the first switch that a CPU makes. */
void start_cpu(struct env *env);

#define ON_SWITCH(name)                                                                            \
    INLINE void on_switch(struct env *env, struct task_struct *prev, struct task_struct *next);    \
    static void on_switches(struct env *env, const struct simulated_switch *switches,              \
                            size_t count)                                                          \
    {                                                                                              \
        for (const struct simulated_switch *now = switches; now < switches + count; now++) {       \
            struct task_struct prev = as_in_kernel(&now->prev);                                    \
            struct task_struct next = as_in_kernel(&now->next);                                    \
            env->now = now;                                                                        \
            env->clock_reads = 0;                                                                  \
            if (now->cpu >= env->cpu_count || !env->cpus[now->cpu].started)                        \
                start_cpu(env);                                                                    \
            on_switch(env, &prev, &next);                                                          \
        }                                                                                          \
    }                                                                                              \
    const struct switch_handler name##_on_switch = {on_switches};                                  \
    INLINE void on_switch(struct env *env __attribute__((unused)),                                 \
                          struct task_struct *prev __attribute__((unused)),                        \
                          struct task_struct *next __attribute__((unused)))

static inline __u64 swap_reading(struct env *env, int counter, __u32 cpu, __u64 reading)
{
    __u64 previous = env->cpus[cpu].previous[counter];
    env->cpus[cpu].previous[counter] = reading;
    return previous;
}

__u64 take_start(struct env *env, __u32 tid);
void store_start(struct env *env, __u32 tid, __u64 start_ns);
struct process_entry *find_process(struct env *env, __u32 pid);
void insert_process(struct env *env, __u32 pid);
struct process_entry *thread_entry(struct env *env, __u32 pid, __u32 tid);
/* NULL for the idle task. Each call may move the totals returned before. */
struct task_totals *totals_of(struct env *env, struct task_struct *task);
/* The same as this CPU's value in a per-CPU array: zeroed, and never moved. */
void *cpu_memory(struct env *env, size_t array, size_t size);

#define task_identity(task) ((task)->number)

/* Time is taken from the task itself, at each drain. */
static inline void add_to_owner(struct env *env, struct task_struct *task, __u64 time_ns,
                                const __u64 counts[COUNTER_MAX])
{
    struct task_totals *totals = totals_of(env, task);
    (void)time_ns;
    for (int counter = 0; counter < COUNTER_MAX; counter++)
        totals->of[1 + counter] += counts[counter];
}
