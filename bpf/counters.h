/* Reads this CPU's perf counters, which the harness opens and puts in these arrays. */
#pragma once

#include "failures.h"

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} sm_events0 SEC(".maps"), sm_events1 SEC(".maps"), sm_events2 SEC(".maps");

/* The loader sets it on a kernel that lacks bpf_perf_event_read_value, as Debian's 6.12.122 does.
 */
const volatile bool older_read_helper = false;

/* 0, or an errno below it. `counter` must be a constant once inlined, here and below. */
static __always_inline long try_event(int counter, struct bpf_perf_event_value *reading)
{
    void *const events[COUNTER_MAX] = {&sm_events0, &sm_events1, &sm_events2};
    if (!older_read_helper)
        return bpf_perf_event_read_value(events[counter], BPF_F_CURRENT_CPU, reading,
                                         sizeof *reading);
    reading->counter = bpf_perf_event_read(events[counter], BPF_F_CURRENT_CPU);
    return (long)reading->counter < 0 ? (long)reading->counter : 0;
}

static __always_inline bool read_event(int counter, __u64 *count)
{
    struct bpf_perf_event_value reading;
    if (!succeeded(OPERATION_COUNTER_READ, try_event(counter, &reading)))
        return false;
    *count = reading.counter;
    return true;
}
