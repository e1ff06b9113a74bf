/* The table of helpers, and those that need neither a map nor an event. */
#include "interpreter/calls.h"

#include "base/random.h"

#include <errno.h>

#define MOST_LOOPS (1 << 23)
/* The first page is never mapped. */
#define NULL_PAGE_BYTES 4096

uint64_t call_back(struct machine *machine, uint64_t function, const uint64_t *arguments)
{
    uint32_t number = OFFSET_OF(function);
    uint32_t at = SLOT_OF(function);
    struct machine_program *program =
        number < machine->programs.count ? machine->programs.items[number] : NULL;
    if (REGION_OF(function) != REGION_FUNCTIONS || !program ||
        at >= program->code.flow->code.count || !program->lengths[at])
        return machine_fault(machine, FAULT_INVALID,
                             "it gives a helper something else for a function");
    return execute_function(machine, program, at, arguments);
}

static uint64_t call_loop(struct machine *machine, const uint64_t *arguments)
{
    uint32_t count = (uint32_t)arguments[0];
    if (arguments[3])
        return status(-EINVAL);
    if (count > MOST_LOOPS)
        return status(-E2BIG);

    for (uint32_t turn = 0; turn < count && !machine->fault.kind; turn++)
        if (call_back(machine, arguments[1], (uint64_t[5]){turn, arguments[2]}))
            return turn + 1;
    return count;
}

static uint64_t call_random(struct machine *machine, const uint64_t *arguments)
{
    (void)arguments;
    return random_next(&machine->random) >> 32;
}

/* A read near a null pointer fails in the kernel too. Of any other address we know nothing. */
static const char *probed(struct machine *machine, uint64_t pointer, uint32_t size)
{
    if (pointer < NULL_PAGE_BYTES)
        return NULL;
    if (REGION_OF(pointer) == 0 || REGION_OF(pointer) >= REGION_MAPS + machine->maps.count) {
        machine_fault(machine, FAULT_UNSUPPLIED, "the kernel's memory");
        return NULL;
    }
    return memory_read(machine, pointer, size);
}

static uint64_t call_probe_read(struct machine *machine, const uint64_t *arguments)
{
    uint32_t size = size_given(machine, arguments[1]);
    char *to = memory_write(machine, arguments[0], size);
    const char *from = to ? probed(machine, arguments[2], size) : NULL;
    if (from)
        memmove(to, from, size);
    else if (to)
        memset(to, 0, size);
    return from ? 0 : status(-EFAULT);
}

static uint64_t call_probe_read_text(struct machine *machine, const uint64_t *arguments)
{
    uint32_t size = size_given(machine, arguments[1]);
    char *to = memory_write(machine, arguments[0], size);
    for (uint32_t at = 0; to && at < size; at++) {
        const char *from = probed(machine, arguments[2] + at, 1);
        if (!from) {
            memset(to, 0, size);
            return status(-EFAULT);
        }
        to[at] = (char)(at + 1 < size ? *from : '\0');
        if (!to[at])
            return at + 1;
    }
    return 0;
}

/* Nothing else runs meanwhile, so only the lock's line matters. */
static uint64_t call_lock(struct machine *machine, const uint64_t *arguments)
{
    memory_write(machine, arguments[0], sizeof(uint32_t));
    return 0;
}

/* What it prints goes nowhere, as in a live run. */
static uint64_t call_print(struct machine *machine, const uint64_t *arguments)
{
    memory_read(machine, arguments[0], size_given(machine, arguments[1]));
    return 0;
}

helper_function *helper_numbered(int32_t number)
{
    static helper_function *const helpers[] = {
        [BPF_FUNC_map_lookup_elem] = call_lookup,
        [BPF_FUNC_map_lookup_percpu_elem] = call_lookup_on_cpu,
        [BPF_FUNC_map_update_elem] = call_update,
        [BPF_FUNC_map_delete_elem] = call_delete,
        [BPF_FUNC_map_push_elem] = call_push,
        [BPF_FUNC_map_pop_elem] = call_pop,
        [BPF_FUNC_map_peek_elem] = call_peek,
        [BPF_FUNC_for_each_map_elem] = call_for_each,
        [BPF_FUNC_task_storage_get] = call_storage_get,
        [BPF_FUNC_task_storage_delete] = call_storage_delete,
        [BPF_FUNC_ringbuf_output] = call_ring_output,
        [BPF_FUNC_ringbuf_reserve] = call_ring_reserve,
        [BPF_FUNC_ringbuf_submit] = call_ring_submit,
        [BPF_FUNC_ringbuf_discard] = call_ring_submit,
        [BPF_FUNC_perf_event_output] = call_perf_output,

        [BPF_FUNC_ktime_get_ns] = call_clock,
        [BPF_FUNC_ktime_get_boot_ns] = call_clock,
        [BPF_FUNC_get_smp_processor_id] = call_cpu,
        [BPF_FUNC_get_current_pid_tgid] = call_ids,
        [BPF_FUNC_get_current_task] = call_current_task,
        [BPF_FUNC_get_current_task_btf] = call_current_task,
        [BPF_FUNC_get_current_comm] = call_name,
        [BPF_FUNC_get_current_cgroup_id] = call_cgroup_id,
        [BPF_FUNC_perf_event_read] = call_read_counter,
        [BPF_FUNC_perf_event_read_value] = call_read_counter_value,

        [BPF_FUNC_loop] = call_loop,
        [BPF_FUNC_get_prandom_u32] = call_random,
        [BPF_FUNC_probe_read] = call_probe_read,
        [BPF_FUNC_probe_read_kernel] = call_probe_read,
        [BPF_FUNC_probe_read_str] = call_probe_read_text,
        [BPF_FUNC_probe_read_kernel_str] = call_probe_read_text,
        [BPF_FUNC_spin_lock] = call_lock,
        [BPF_FUNC_spin_unlock] = call_lock,
        [BPF_FUNC_trace_printk] = call_print,
        [BPF_FUNC_trace_vprintk] = call_print,
    };
    return (size_t)number < COUNT_OF(helpers) ? helpers[number] : NULL;
}
