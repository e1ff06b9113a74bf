/* Which tracepoints, and which fields of the kernel's structs, a timeline holds. */
#include "interpreter/kernel_state.h"

#include "base/text.h"

#include <stddef.h>

#define ARGUMENT(number, name, source)                                                             \
    {                                                                                              \
        name, 8 * (number), 8, source                                                              \
    }
#define FIELDS(...)                                                                                \
    (const struct context_field[])                                                                 \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

// clang-format off
/*
 * Linux 6.16 put the ids of fork and free where their names had been. So those names are left out,
 * and a program that reads at the newer offsets faults.
 */
static const struct tracepoint {
    const char *name;
    enum kernel_event event;
    const struct context_field *arguments;
    const char *record; /* the struct of its classic form, as is the next; NULL if we lack that */
    const struct context_field *fields;
} tracepoints[] = {
    {"sched_switch", ON_SWITCH,
     FIELDS(ARGUMENT(0, "preempt", FROM_NOWHERE), ARGUMENT(1, "prev", FROM_FIRST_TASK),
            ARGUMENT(2, "next", FROM_SECOND_TASK), ARGUMENT(3, "prev_state", FROM_NOWHERE)),
     "trace_event_raw_sched_switch",
     FIELDS({"prev_comm", 8, 16, FROM_FIRST_NAME}, {"prev_pid", 24, 4, FROM_FIRST_ID},
            {"prev_prio", 28, 4, FROM_NOWHERE}, {"prev_state", 32, 8, FROM_NOWHERE},
            {"next_comm", 40, 16, FROM_SECOND_NAME}, {"next_pid", 56, 4, FROM_SECOND_ID},
            {"next_prio", 60, 4, FROM_NOWHERE})},
    {"sched_process_fork", ON_FORK,
     FIELDS(ARGUMENT(0, "parent", FROM_FIRST_TASK), ARGUMENT(1, "child", FROM_SECOND_TASK)),
     "trace_event_raw_sched_process_fork",
     FIELDS({"parent_pid", 24, 4, FROM_FIRST_ID}, {"child_pid", 44, 4, FROM_SECOND_ID})},
    {"task_newtask", ON_NEW_TASK,
     FIELDS(ARGUMENT(0, "task", FROM_SECOND_TASK), ARGUMENT(1, "clone_flags", FROM_NOWHERE)),
     "trace_event_raw_task_newtask", FIELDS({"pid", 8, 4, FROM_SECOND_ID})},
    {"sched_process_exec", ON_EXEC,
     FIELDS(ARGUMENT(0, "p", FROM_FIRST_TASK), ARGUMENT(1, "old_pid", FROM_NOWHERE),
            ARGUMENT(2, "bprm", FROM_NOWHERE)),
     "trace_event_raw_sched_process_exec", FIELDS({"pid", 12, 4, FROM_FIRST_ID})},
    {"sched_process_exit", ON_EXIT, FIELDS(ARGUMENT(0, "p", FROM_FIRST_TASK)),
     "trace_event_raw_sched_process_exit",
     FIELDS({"comm", 8, 16, FROM_FIRST_NAME}, {"pid", 24, 4, FROM_FIRST_ID})},
    {"sched_process_free", ON_FREE, FIELDS(ARGUMENT(0, "p", FROM_FIRST_TASK)),
     "trace_event_raw_sched_process_template",
     FIELDS({"comm", 8, 16, FROM_NOWHERE}, {"pid", 24, 4, FROM_FIRST_ID})},
};

#define MEMBER(type, member, is_signed) \
    {FIELDS_FROM + offsetof(struct type, member), sizeof((struct type *)0)->member, is_signed}

static const struct {
    const char *type;
    const char *path;
    struct kernel_field field;
} members[] = {
    {"task_struct", "pid", MEMBER(task_fields, pid, true)},
    {"task_struct", "tgid", MEMBER(task_fields, tgid, true)},
    {"task_struct", "comm", MEMBER(task_fields, comm, false)},
    {"task_struct", "exit_state", MEMBER(task_fields, exit_state, true)},
    {"task_struct", "wake_cpu", MEMBER(task_fields, wake_cpu, true)},
    {"task_struct", "se.sum_exec_runtime", MEMBER(task_fields, sum_exec_runtime, false)},
    {"task_struct", "group_leader", MEMBER(task_fields, group_leader, false)},
    {"task_struct", "start_time", MEMBER(task_fields, start_time, false)},
    {"task_struct", "cgroups", MEMBER(task_fields, cgroups, false)},
    {"task_struct", "se", {0, sizeof(uint64_t), false}},
    {"sched_entity", "sum_exec_runtime", MEMBER(task_fields, sum_exec_runtime, false)},
    {"css_set", "dfl_cgrp", MEMBER(cgroup_fields, self, false)},
    {"cgroup", "kn", MEMBER(cgroup_fields, self, false)},
    {"kernfs_node", "id", MEMBER(cgroup_fields, id, false)},
    {"bpf_raw_tracepoint_args", "args", {0, CONTEXT_BYTES, false}},
};
// clang-format on

static const struct tracepoint *tracepoint_of(struct hook hook)
{
    if (!hook_is_raw(hook) && hook.kind != HOOK_TRACEPOINT)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
        if (text_equal(tracepoints[i].name, hook.event))
            return &tracepoints[i];
    return NULL;
}

bool kernel_has_hook(struct hook hook)
{
    return tracepoint_of(hook) != NULL;
}

bool fields_of_hook(struct hook hook, struct attachment *attachment)
{
    const struct tracepoint *tracepoint = tracepoint_of(hook);
    if (!tracepoint)
        return false;
    attachment->event = tracepoint->event;
    attachment->fields = hook_is_raw(hook) ? tracepoint->arguments : tracepoint->fields;
    return true;
}

bool kernel_find_field(const char *type, const char *path, struct kernel_field *field)
{
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (text_equal(members[i].type, type) && text_equal(members[i].path, path)) {
            *field = members[i].field;
            return true;
        }
    }

    for (size_t i = 0; i < COUNT_OF(tracepoints); i++) {
        for (const struct context_field *own = tracepoints[i].fields; own->name; own++) {
            if (text_equal(tracepoints[i].record, type) && text_equal(own->name, path)) {
                *field = (struct kernel_field){own->offset, own->size, own->size == sizeof(int)};
                return true;
            }
        }
    }
    return false;
}
