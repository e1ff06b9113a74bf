/* The helpers that ask about the event: its time, its CPU, its task and its counters. */
#include "interpreter/calls.h"
#include "interpreter/kernel_state.h"

#include <errno.h>
#include <sys/param.h>

/* Each is NULL after a fault. */
static struct kernel *kernel_of(struct machine *machine)
{
    if (!machine->kernel)
        machine_fault(machine, FAULT_UNSUPPLIED, "an event");
    return machine->kernel;
}

static const struct kernel_task *current_of(struct machine *machine)
{
    const struct kernel *kernel = kernel_of(machine);
    if (kernel && !kernel->current)
        machine_fault(machine, FAULT_UNSUPPLIED, "the task that was running at this event");
    return kernel ? kernel->current : NULL;
}

/* As for the built-in models, a second read comes later by the program's own run time. */
uint64_t call_clock(struct machine *machine, const uint64_t *arguments)
{
    struct kernel *kernel = kernel_of(machine);
    (void)arguments;
    if (!kernel)
        return 0;
    bool is_later =
        kernel->clock_reads++ && kernel->switching && kernel->options.programs_take_time;
    return kernel->now_ns + (is_later ? kernel->switching->own_ns : 0);
}

uint64_t call_cpu(struct machine *machine, const uint64_t *arguments)
{
    (void)arguments;
    if (machine->cpu == NO_CPU)
        return machine_fault(machine, FAULT_UNSUPPLIED, "the CPU of this event");
    return machine->cpu;
}

uint64_t call_ids(struct machine *machine, const uint64_t *arguments)
{
    const struct kernel_task *task = current_of(machine);
    (void)arguments;
    return task ? (uint64_t)(uint32_t)task->fields.tgid << 32 | (uint32_t)task->fields.pid : 0;
}

uint64_t call_current_task(struct machine *machine, const uint64_t *arguments)
{
    const struct kernel_task *task = current_of(machine);
    (void)arguments;
    return task ? task->pointer : 0;
}

uint64_t call_name(struct machine *machine, const uint64_t *arguments)
{
    const struct kernel_task *task = current_of(machine);
    uint32_t size = size_given(machine, arguments[1]);
    char *to = task && size ? memory_write(machine, arguments[0], size) : NULL;
    if (to) {
        memset(to, 0, size);
        memcpy(to, task->fields.comm, strnlen(task->fields.comm, MIN(size, COMM_SIZE) - 1));
    }
    return 0;
}

uint64_t call_cgroup_id(struct machine *machine, const uint64_t *arguments)
{
    const struct kernel_task *task = current_of(machine);
    (void)arguments;
    if (task && !machine->kernel->options.has_cgroups)
        return machine_fault(machine, FAULT_UNSUPPLIED, "cgroups");
    return task ? task->cgroup_id : 0;
}

/* A counter starts from 0 at its CPU's first switch, as if the loader had opened it then. */
static inline int read_counter(struct machine *machine, const uint64_t *arguments,
                               struct bpf_perf_event_value *value)
{
    const struct machine_map *map = map_of(machine, arguments[0]);
    struct kernel *kernel = kernel_of(machine);
    uint32_t index = (uint32_t)arguments[1];
    if (!map || !kernel || !map_suits(machine, map, map->kind == MAP_EVENTS))
        return -EINVAL;
    if (arguments[1] > BPF_F_INDEX_MASK)
        return -EINVAL;
    if (index != (uint32_t)BPF_F_CURRENT_CPU && index >= map->definition.max_entries)
        return -E2BIG;

    int counter = map->definition.counter;
    if (counter == NO_COUNTER)
        return -ENOENT;
    if (!kernel->switching)
        return (int)machine_fault(machine, FAULT_UNSUPPLIED, "the counters between switches");
    if (index != (uint32_t)BPF_F_CURRENT_CPU && index != machine->cpu)
        return -EINVAL;

    const struct kernel_cpu *cpu = &kernel->cpus[machine->cpu];
    kernel->counter_reads++;
    value->counter = kernel->switching->readings[counter] - cpu->first_readings[counter];
    value->enabled = value->running = kernel->now_ns - cpu->started_ns + 1;
    return 0;
}

uint64_t call_read_counter(struct machine *machine, const uint64_t *arguments)
{
    struct bpf_perf_event_value value = {0};
    int code = read_counter(machine, arguments, &value);
    return code ? status(code) : value.counter;
}

uint64_t call_read_counter_value(struct machine *machine, const uint64_t *arguments)
{
    struct bpf_perf_event_value value = {0};
    uint32_t size = size_given(machine, arguments[3]);
    char *to = memory_write(machine, arguments[2], size);
    if (!to)
        return 0;
    if (size != sizeof value) {
        memset(to, 0, size);
        return status(-EINVAL);
    }

    int code = read_counter(machine, arguments, &value);
    memcpy(to, &value, sizeof value);
    return status(code);
}
