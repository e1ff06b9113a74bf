/*
 * The little of a kernel that a timeline can stand in for: its tasks, its clock and counters, and
 * the scheduler's tracepoints. A program that asks for anything else faults, and is told what.
 */
#pragma once

#include "host/hook.h"
#include "interpreter/machine.h"
#include "platform/simulated.h"

struct kernel_options {
    bool has_cgroups;
    bool programs_take_time; /* so a second read of the clock is later by a switch's own_ns */
};

enum task_change_kind { TASK_DESCRIBED, TASK_FORKED, TASK_EXECS, TASK_EXITS, TASK_FREED };

/* What happens to a task between switches, with all that is known of it. Tasks go by number. */
struct task_change {
    enum task_change_kind kind;
    uint32_t cpu; /* NO_CPU if that is not known */
    uint64_t now_ns;
    struct simulated_task task;
    uint64_t earlier_ns; /* its run time before the timeline */
    uint64_t born_ns;    /* 0 if that is not known, as for the next three */
    uint64_t cgroup_id;
    uint32_t leader;
    uint32_t parent; /* at a fork */
    char name[COMM_SIZE];
};

/* A field of a kernel struct, where the machine keeps it. */
struct kernel_field {
    uint32_t offset;
    uint32_t size;
    bool is_signed;
};

/* By the struct's name and the path to a member, such as "se.sum_exec_runtime". */
bool kernel_find_field(const char *type, const char *path, struct kernel_field *field);
/* Whether a timeline has the events of that hook. */
bool kernel_has_hook(struct hook hook);

void kernel_start(struct machine *machine, struct kernel_options options);
void kernel_attach(struct machine *machine, struct hook hook, struct machine_program *program);
/* Each runs the programs that are attached to it. A task must have been described first. */
void kernel_switch(struct machine *machine, const struct simulated_switch *event);
void kernel_change_task(struct machine *machine, const struct task_change *event);
uint64_t kernel_counter_reads(const struct machine *machine);

/* For this folder: a read of the context, or past the fields of a struct. NULL after a fault. */
const char *kernel_read(struct machine *machine, uint64_t pointer, uint64_t size);
/* What a task's storage is kept under. Faults if it is no task. */
bool kernel_task_key(struct machine *machine, uint64_t pointer, uint64_t *key);
