#include "interpreter/kernel_state.h"

#include "interpreter/maps.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define EXIT_ZOMBIE 0x20
#define ROOT_CGROUP_ID 1

static uint64_t struct_pointer(enum region_id region, size_t slot)
{
    return POINTER(region, slot, 0) - FIELDS_FROM;
}

static uint64_t cgroup_pointer(struct machine *machine, uint64_t id)
{
    struct kernel *kernel = machine->kernel;
    uint32_t slot = index_get(&kernel->cgroups_by_id, id, 0);
    if (slot != INDEX_NONE)
        return kernel->cgroups.items[slot].self;

    uint64_t pointer = struct_pointer(REGION_CGROUPS, kernel->cgroups.count);
    index_put(machine->pool, &kernel->cgroups_by_id, id, 0, (uint32_t)kernel->cgroups.count);
    PUSH(machine->pool, kernel->cgroups, (struct cgroup_fields){pointer, id});
    machine->regions[REGION_CGROUPS] =
        (struct region){.base = (char *)kernel->cgroups.items,
                        .slots = (uint32_t)kernel->cgroups.count,
                        .stride = sizeof(struct cgroup_fields),
                        .readable = kernel->options.has_cgroups ? sizeof(struct cgroup_fields) : 0};
    return pointer;
}

/* Slot 0 stays empty, since a pointer to a struct lies in the slot before its fields. */
static size_t slot_of(const struct machine *machine, uint32_t number, uint32_t cpu)
{
    return 1 + (number ? (size_t)machine->cpus + number : cpu);
}

static void make_room(struct machine *machine, size_t slot)
{
    struct kernel *kernel = machine->kernel;
    if (slot < kernel->tasks.count)
        return;

    EXTEND(machine->pool, kernel->tasks, slot + 1 - kernel->tasks.count);
    struct region region = {.base = (char *)kernel->tasks.items,
                            .slots = (uint32_t)kernel->tasks.count,
                            .stride = sizeof(struct kernel_task),
                            .readable = sizeof(struct task_fields)};
    machine->regions[REGION_TASKS] = region;
    region.readable = offsetof(struct task_fields, start_time);
    machine->regions[REGION_OLD_TASKS] = region;
}

static void set_cgroup(struct machine *machine, struct kernel_task *task, uint64_t id)
{
    task->cgroup_id = id ? id : ROOT_CGROUP_ID;
    task->fields.cgroups = cgroup_pointer(machine, task->cgroup_id);
}

void kernel_start(struct machine *machine, struct kernel_options options)
{
    struct kernel *kernel = machine->kernel = NEW(machine->pool, struct kernel);
    kernel->options = options;
    kernel->cpus = NEW_ARRAY(machine->pool, struct kernel_cpu, machine->cpus);
    cgroup_pointer(machine, 0);
    make_room(machine, machine->cpus);
    for (uint32_t cpu = 0; cpu < machine->cpus; cpu++) {
        struct kernel_task *idle = &kernel->tasks.items[slot_of(machine, 0, cpu)];
        idle->pointer = idle->fields.group_leader =
            struct_pointer(REGION_TASKS, slot_of(machine, 0, cpu));
        snprintf(idle->fields.comm, COMM_SIZE, "swapper/%u", cpu % SIMULATED_CPU_LIMIT);
        set_cgroup(machine, idle, ROOT_CGROUP_ID);
    }
}

void kernel_attach(struct machine *machine, struct hook hook, struct machine_program *program)
{
    struct attachment attachment = {.program = program};
    if (fields_of_hook(hook, &attachment))
        PUSH(machine->pool, machine->kernel->attachments, attachment);
}

uint64_t kernel_counter_reads(const struct machine *machine)
{
    return machine->kernel->counter_reads;
}

static void fire(struct machine *machine, enum kernel_event event)
{
    struct kernel *kernel = machine->kernel;
    EACH(attachment, kernel->attachments) {
        uint64_t ignored = 0;
        if (attachment->event != event)
            continue;
        kernel->attachment = attachment;
        kernel->clock_reads = 0;
        machine_run(machine, attachment->program, POINTER(REGION_CONTEXT, 0, 0), &ignored);
    }
}

static const struct kernel_task *switched(struct machine *machine, const struct simulated_task *now)
{
    struct kernel_task *task =
        &machine->kernel->tasks.items[slot_of(machine, now->number, machine->cpu)];
    task->fields.sum_exec_runtime = task->earlier_ns + now->runtime_ns;
    task->fields.exit_state = now->exited ? EXIT_ZOMBIE : 0;
    task->fields.wake_cpu = (int32_t)machine->cpu;
    return task;
}

void kernel_switch(struct machine *machine, const struct simulated_switch *event)
{
    struct kernel *kernel = machine->kernel;
    struct kernel_cpu *cpu = &kernel->cpus[event->cpu];
    if (!cpu->has_started) {
        *cpu = (struct kernel_cpu){.has_started = true, .started_ns = event->now_ns};
        memcpy(cpu->first_readings, event->readings, sizeof cpu->first_readings);
    }

    machine->cpu = event->cpu;
    kernel->switching = event;
    kernel->now_ns = event->now_ns;
    kernel->current = kernel->involved[0] = switched(machine, &event->prev);
    kernel->involved[1] = switched(machine, &event->next);
    fire(machine, ON_SWITCH);
}

static struct kernel_task *describe(struct machine *machine, const struct task_change *event)
{
    size_t slot = slot_of(machine, event->task.number, 0);
    make_room(machine, slot);
    struct kernel_task *tasks = machine->kernel->tasks.items;
    struct kernel_task *task = &tasks[slot];
    if (!task->pointer) {
        task->pointer = struct_pointer(event->born_ns ? REGION_TASKS : REGION_OLD_TASKS, slot);
        task->fields.start_time = event->born_ns;
        task->fields.wake_cpu = (int32_t)event->cpu;
    }

    task->earlier_ns = event->earlier_ns;
    task->fields.pid = (int32_t)event->task.tid;
    task->fields.tgid = (int32_t)event->task.pid;
    task->fields.sum_exec_runtime = event->earlier_ns + event->task.runtime_ns;
    memcpy(task->fields.comm, event->name, COMM_SIZE);
    set_cgroup(machine, task, event->cgroup_id);

    /* A pointer to no task faults, as it should where the timeline lacks the leader. */
    task->fields.group_leader = struct_pointer(REGION_OLD_TASKS, (1U << SLOT_BITS) - 1);
    if (event->leader)
        task->fields.group_leader = tasks[slot_of(machine, event->leader, 0)].pointer;
    return task;
}

static void free_storage(struct machine *machine, const struct kernel_task *task)
{
    uint64_t key = (uint64_t)(task - machine->kernel->tasks.items);
    EACH(map, machine->maps)
        if ((*map)->kind == MAP_STORAGE)
            map_delete(*map, (const char *)&key);
}

void kernel_change_task(struct machine *machine, const struct task_change *event)
{
    struct kernel *kernel = machine->kernel;
    const struct kernel_task *task = describe(machine, event);
    machine->cpu = event->cpu < machine->cpus ? event->cpu : NO_CPU;
    kernel->switching = NULL;
    kernel->now_ns = event->now_ns;
    kernel->current = kernel->involved[0] = task;
    kernel->involved[1] = NULL;

    switch (event->kind) {
    case TASK_FORKED:
        kernel->involved[1] = task;
        kernel->current = kernel->involved[0] =
            event->parent ? &kernel->tasks.items[slot_of(machine, event->parent, 0)] : NULL;
        fire(machine, ON_NEW_TASK);
        fire(machine, ON_FORK);
        break;
    case TASK_EXECS:
        fire(machine, ON_EXEC);
        break;
    case TASK_EXITS:
        fire(machine, ON_EXIT);
        break;
    case TASK_FREED:
        kernel->current = NULL;
        fire(machine, ON_FREE);
        free_storage(machine, task);
        break;
    default:
        break;
    }
}

static const char *lacks(struct machine *machine, const char *what)
{
    machine_fault(machine, FAULT_UNSUPPLIED, "%s", what);
    return NULL;
}

static const char *read_context(struct machine *machine, uint64_t offset, uint64_t size)
{
    const struct kernel *kernel = machine->kernel;
    const struct context_field *field = kernel->attachment->fields;
    while (field->name && (offset < field->offset || offset + size > field->offset + field->size))
        field++;
    if (!field->name)
        return lacks(machine, "that part of the tracepoint's record");

    const struct kernel_task *task = kernel->involved[field->source >= FROM_SECOND_TASK];
    if (field->source == FROM_NOWHERE || !task) {
        machine_fault(machine, FAULT_UNSUPPLIED, "the tracepoint's %s", field->name);
        return NULL;
    }

    offset -= field->offset;
    if (field->source == FROM_FIRST_TASK || field->source == FROM_SECOND_TASK)
        return (const char *)&task->pointer + offset;
    if (field->source == FROM_FIRST_ID || field->source == FROM_SECOND_ID)
        return (const char *)&task->fields.pid + offset;
    return task->fields.comm + offset;
}

const char *kernel_read(struct machine *machine, uint64_t pointer, uint64_t size)
{
    uint32_t id = REGION_OF(pointer);
    if (id == REGION_CONTEXT)
        return read_context(machine, pointer - POINTER(REGION_CONTEXT, 0, 0), size);
    if (OFFSET_OF(pointer) >= sizeof(struct task_fields))
        return lacks(machine, "a kernel struct at a fixed offset, without CO-RE");
    if (id == REGION_CGROUPS)
        return lacks(machine, "cgroups");
    if (SLOT_OF(pointer) >= machine->regions[id].slots)
        return lacks(machine, "the leader of this thread's process");
    return lacks(machine, id == REGION_OLD_TASKS ? "task_struct.start_time of this task"
                                                 : "more of task_struct than that field");
}

bool kernel_task_key(struct machine *machine, uint64_t pointer, uint64_t *key)
{
    const struct kernel *kernel = machine->kernel;
    *key = SLOT_OF(pointer + FIELDS_FROM);
    if (kernel && *key < kernel->tasks.count && kernel->tasks.items[*key].pointer == pointer)
        return true;

    if (REGION_OF(pointer) == REGION_OLD_TASKS)
        lacks(machine, "the leader of this thread's process");
    machine_fault(machine, FAULT_INVALID, "it gives a helper something else for a task");
    return false;
}
