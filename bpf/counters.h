/* Reads this CPU's perf counters, which the harness opens and puts in these arrays. */
#pragma once

#include "failures.h"

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} sm_events0 SEC(".maps"), sm_events1 SEC(".maps"), sm_events2 SEC(".maps");

/* `counter` must be a constant once inlined. */
static __always_inline bool read_event(int counter, struct bpf_perf_event_value *reading)
{
    void *const events[COUNTER_MAX] = {&sm_events0, &sm_events1, &sm_events2};
    return succeeded(
        OPERATION_COUNTER_READ,
        bpf_perf_event_read_value(events[counter], BPF_F_CURRENT_CPU, reading, sizeof *reading));
}
