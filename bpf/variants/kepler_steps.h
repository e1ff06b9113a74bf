/* The steps that the models of Kepler are made of, flaws included. See docs/variants.md. */
#pragma once

#define KEPLER_MAPS
#include "platform/platform.h"

struct slice {
    __u64 time_us;
    __u64 counters[COUNTER_MAX];
};

/* With no PMU, Kepler's event arrays are empty, and it still pays for asking each. */
INLINE void try_missing_counters(struct env *env)
{
    try_counter(env, 0);
    try_counter(env, 1);
    try_counter(env, 2);
}

/* Steps 1 and 2: counter growth on this CPU, and whole microseconds since the thread came in. */
INLINE void close_slice(struct env *env, struct task_struct *prev, __u64 now_ns,
                        struct slice *slice)
{
    __u32 cpu = cpu_number(env);
    if (settings_of(env)->lacks_pmu)
        try_missing_counters(env);
    EACH_COUNTER(env, counter)
    {
        __u64 reading = 0;
        if (!read_counter(env, counter, &reading))
            continue;
        __u64 previous = swap_reading(env, counter, cpu, reading);
        if (reading > previous)
            slice->counters[counter] = reading - previous;
    }
    __u64 start_ns = take_start(env, prev->pid);
    if (start_ns && now_ns > start_ns)
        slice->time_us = (now_ns - start_ns) / 1000;
}

INLINE void add_slice(struct process_entry *entry, const struct slice *slice)
{
    entry->time_us += slice->time_us;
    entry->counter0 += slice->counters[0];
    entry->counter1 += slice->counters[1];
    entry->counter2 += slice->counters[2];
}

/* Step 3. A process that is not in the hash yet loses the slice. */
INLINE void charge_slice(struct env *env, struct task_struct *prev, const struct slice *slice)
{
    struct process_entry *entry = find_process(env, prev->tgid);
    if (!entry)
        return;
    add_slice(entry, slice);
    entry = settings_of(env)->by_thread ? thread_entry(env, prev->tgid, prev->pid) : NULL;
    if (entry)
        add_slice(entry, slice);
}

/* Step 4. */
INLINE void enter_process(struct env *env, struct task_struct *task)
{
    if (!find_process(env, task->tgid))
        insert_process(env, task->tgid);
}

/* Steps 1 to 4. Step 5 is store_start() for the incoming thread. */
INLINE void bill_outgoing(struct env *env, struct task_struct *prev, __u64 now_ns)
{
    struct slice slice = {0};
    close_slice(env, prev, now_ns, &slice);
    if (slice.time_us)
        charge_slice(env, prev, &slice);
    enter_process(env, prev);
}

/* True on all but one call in N+1. */
INLINE bool skips_switch(struct env *env)
{
    struct shared_state *state = shared_state(env);
    if (state->countdown > 0) {
        state->countdown--;
        return true;
    }
    state->countdown = settings_of(env)->value;
    return false;
}
