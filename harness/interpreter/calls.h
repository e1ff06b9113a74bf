/* The helpers that a machine has. Private to this folder. Each is a helper_function. */
#pragma once

#include "interpreter/memory.h"
#include "interpreter/operations.h"

/* In map_calls.c. */
helper_function call_lookup, call_lookup_on_cpu, call_update, call_delete, call_push, call_pop,
    call_peek, call_for_each, call_storage_get, call_storage_delete, call_ring_output,
    call_ring_reserve, call_ring_submit, call_perf_output;
/* In kernel_calls.c. */
helper_function call_clock, call_cpu, call_ids, call_current_task, call_name, call_cgroup_id,
    call_read_counter, call_read_counter_value;

/* Runs the function that a program gave a helper. */
uint64_t call_back(struct machine *machine, uint64_t function, const uint64_t *arguments);

/* The size that a helper was given, which takes fuel as a copy would. */
static inline uint32_t size_given(struct machine *machine, uint64_t size)
{
    return burn_fuel(machine, (uint32_t)size / 8) ? (uint32_t)size : 0;
}

/* How a helper returns an error. */
static inline uint64_t status(int code)
{
    return (uint64_t)(int64_t)code;
}
