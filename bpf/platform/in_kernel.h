/* The platform layer in the kernel. See platform.h. */
#pragma once

#include "counters.h"

#define UNROLL _Pragma("unroll")

struct env;

/* The verifier knows these, and removes the branches that they rule out. */
const volatile struct settings settings = {};
struct shared_state shared = {};

DEFINE_MAP(sm_cpu_state, PERCPU_ARRAY, __u32, struct cpu_state, 1);

#define settings_of(env) (&settings)
#define shared_state(env) (&shared)
#define cpu_state(env) ((struct cpu_state *)array_entry(&sm_cpu_state, 0))
#define cpu_number(env) bpf_get_smp_processor_id()
#define read_clock(env) bpf_ktime_get_ns()
#define read_counter(env, counter, value) read_event(counter, value)
#define try_counter(env, counter) try_event(counter, &(struct bpf_perf_event_value){0})

/* Begins the definition of a variant's switch handler, with `env`, `prev` and `next` in scope. */
#define ON_SWITCH(name)                                                                            \
    INLINE void on_switch(struct env *env, struct task_struct *prev, struct task_struct *next);    \
    SEC("tp_btf/sched_switch")                                                                     \
    int BPF_PROG(sm_##name, bool preempt, struct task_struct *prev, struct task_struct *next)      \
    {                                                                                              \
        on_switch(NULL, prev, next);                                                               \
        after_switch(prev);                                                                        \
        return 0;                                                                                  \
    }                                                                                              \
    INLINE void on_switch(struct env *env, struct task_struct *prev, struct task_struct *next)

#ifdef KEPLER_MAPS
#include "platform/kepler_maps.h"
#endif
#ifdef CPU_TOTALS
#include "platform/cpu_totals.h"
#endif
#ifdef TASK_TOTALS
#include "platform/task_totals.h"
#else
#define after_switch(prev)
#endif
