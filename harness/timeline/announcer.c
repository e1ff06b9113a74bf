#include "timeline/announcer.h"

#include <string.h>

struct announcer announcer_new(struct pool *pool, const struct timeline *timeline,
                               struct lanes *lanes)
{
    return (struct announcer){pool, timeline, lanes, .cpus = timeline_cpu_count(timeline)};
}

static uint32_t leader_of(struct announcer *self, uint32_t number)
{
    const struct timeline_task *tasks = self->timeline->tasks.items;
    const struct timeline_task *task = &tasks[number];
    if (task->tid == task->pid)
        index_put(self->pool, &self->leaders, task->pid, 0, number);

    uint32_t leader = index_get(&self->leaders, task->pid, 0);
    return leader != INDEX_NONE && tasks[leader].process_start_ns == task->process_start_ns ? leader
                                                                                            : 0;
}

static void send(struct announcer *self, uint32_t number, struct task_change change)
{
    const struct timeline_task *task = &self->timeline->tasks.items[number];
    struct announced_task *known = &self->tasks.items[number];
    known->is_announced = true;
    memcpy(known->name, task->name, COMM_SIZE);

    change.task =
        (struct simulated_task){.runtime_ns = task->totals[TOTAL_RUNTIME_NS] - known->earlier_ns,
                                .tid = task->tid,
                                .pid = task->pid,
                                .number = number};
    change.earlier_ns = known->earlier_ns;
    change.born_ns = task->start_ns;
    change.cgroup_id = task->cgroup_id;
    change.leader = leader_of(self, number);
    memcpy(change.name, task->name, COMM_SIZE);
    lanes_add_change(self->lanes, change);
}

/* A tracer's file has no events of tasks: they appear, and change their names, at switches. */
static void take_side(struct announcer *self, uint32_t number, uint32_t cpu)
{
    struct announced_task *known = &self->tasks.items[number];
    known->cpu = cpu;
    if (number == IDLE_TASK)
        return;
    if (!known->is_announced ||
        memcmp(known->name, self->timeline->tasks.items[number].name, COMM_SIZE) != 0)
        send(self, number, (struct task_change){.kind = TASK_DESCRIBED});
}

static void take_task_event(struct announcer *self, const struct timeline_event *event)
{
    static const enum task_change_kind kinds[EVENT_KIND_COUNT] = {[EVENT_FORK] = TASK_FORKED,
                                                                  [EVENT_EXEC] = TASK_EXECS,
                                                                  [EVENT_EXIT] = TASK_EXITS,
                                                                  [EVENT_FREE] = TASK_FREED};
    struct announced_task *known = &self->tasks.items[event->task];
    if (event->kind == EVENT_EXISTING)
        known->earlier_ns = self->timeline->tasks.items[event->task].totals[TOTAL_RUNTIME_NS];

    /* Before version 3 of the format, the CPU is known only of a task that is running. */
    send(self, event->task,
         (struct task_change){.kind = kinds[event->kind],
                              .cpu = event->cpu == CPU_UNKNOWN ? known->cpu : event->cpu,
                              .now_ns = event->time_ns,
                              .parent = event->parent});
}

bool announce(struct announcer *announcer, const struct timeline_event *event, struct error *err)
{
    while (announcer->tasks.count < announcer->timeline->tasks.count)
        ADD(announcer->pool, announcer->tasks)->cpu = CPU_UNKNOWN;
    if (event->kind >= EVENT_EXISTING && event->kind < EVENT_CGROUP)
        take_task_event(announcer, event);
    if (event->kind != EVENT_SWITCH)
        return true;

    if (event->cpu >= announcer->cpus)
        return REJECT(err, "%s: damaged: it has a switch on CPU %u, and its host had %u CPUs",
                      announcer->timeline->path, event->cpu, announcer->cpus);
    take_side(announcer, event->task, CPU_UNKNOWN);
    take_side(announcer, event->next, event->cpu);
    return true;
}
