#include "analysis/task_table.h"

#include <string.h>

static uint32_t child_workload_of(const struct task_table *table, const struct task_event *event)
{
    uint32_t parent =
        event->kind == TASK_EVENT_FORK ? index_get(&table->living, event->parent, 0) : INDEX_NONE;
    if (parent != INDEX_NONE)
        return table->tasks.items[parent].child_workload;
    for (uint32_t i = 0; !table->begun && i < table->membership.keepers.count; i++)
        if (event->local_pid && event->local_pid == table->membership.keepers.items[i])
            return i + 1;
    return 0;
}

/* The harness has started every keeper before it follows tasks. */
static bool is_tool(const struct task_table *table, const struct task_event *event)
{
    uint32_t parent =
        event->kind == TASK_EVENT_FORK ? index_get(&table->living, event->parent, 0) : INDEX_NONE;
    if (parent == INDEX_NONE || event->tid != event->pid)
        return false;
    return table->log->processes.items[table->tasks.items[parent].process].local_pid ==
           table->membership.harness;
}

static void add_to_history(struct task_table *table, const struct known_task *task,
                           const struct task_event *event)
{
    if (is_tool(table, event))
        table->log->processes.items[task->process].is_tool = true;
    PUSH(table->log->pool, table->history->tasks,
         (struct history_task){.process = task->process,
                               .tid = task->tid,
                               .local_tid = event->local_tid,
                               .earlier_ns = (double)task->totals[TOTAL_RUNTIME_NS]});
}

static uint32_t add_task(struct task_table *table, const struct task_event *event)
{
    struct charge_log *log = table->log;
    struct known_task task = {
        .process = charge_log_process(log, event->pid, event->local_pid, event->process_start_ns),
        .tid = event->tid,
        .child_workload = child_workload_of(table, event),
        .exit_interval = INDEX_NONE,
        .entry = INDEX_NONE,
        .outside = table->membership.by_cgroup && !event->in_target,
        .first_seen_ns = event->time_ns,
    };
    if (event->kind == TASK_EVENT_FORK && task.child_workload) {
        log->processes.items[task.process].workload = task.child_workload;
        table->running_members++;
        table->unfreed_members++;
    }
    memcpy(task.totals, event->totals, sizeof task.totals);
    if (table->history)
        add_to_history(table, &task, event);
    charge_log_add_thread(log, task.process, task.tid);
    index_put(log->pool, &table->living, event->task, 0, (uint32_t)table->tasks.count);
    PUSH(log->pool, table->tasks, task);
    return (uint32_t)table->tasks.count - 1;
}

bool task_table_is_member(const struct task_table *table, const struct known_task *task)
{
    return task->child_workload && table->log->processes.items[task->process].workload;
}

void task_table_log_growth(struct task_table *table, struct known_task *task,
                           const __u64 totals[TOTAL_COUNT])
{
    struct charge_log *log = table->log;
    double growth[TOTAL_COUNT] = {0};
    bool grew = false;
    for (int total = 0; total < TOTAL_COUNT; total++) {
        if (totals[total] > task->totals[total]) {
            growth[total] = (double)(totals[total] - task->totals[total]);
            task->totals[total] = totals[total];
            grew = true;
        }
    }
    if (table->history && growth[TOTAL_RUNTIME_NS] > 0)
        history_add_time(table->history, (uint32_t)(task - table->tasks.items),
                         growth[TOTAL_RUNTIME_NS]);

    bool is_logged = table->begun && !table->stopped;
    if (!is_logged && task_table_is_member(table, task))
        table->unlogged_ns += growth[TOTAL_RUNTIME_NS];
    if (!grew || !is_logged)
        return;
    /* A task is freed well after its last slice, which belongs where it exited. */
    uint32_t interval = task->exit_interval == INDEX_NONE ? (uint32_t)log->interval_ends_ns.count
                                                          : task->exit_interval;
    if (task->entry == INDEX_NONE || log->entries.items[task->entry].interval != interval) {
        task->entry = (uint32_t)log->entries.count;
        PUSH(log->pool, log->entries,
             (struct logged_charge){.process = task->process,
                                    .tid = task->tid,
                                    .interval = interval,
                                    .column = TRUTH_COLUMN,
                                    .outside = task->outside});
    }
    double values[METRIC_MAX] = {growth[TOTAL_RUNTIME_NS]};
    for (size_t i = 0; i < table->counted.count; i++)
        values[1 + i] = event_true_value(table->counted.items[i].truth, growth);
    charge_log_add_truth(log, task->entry, values);
}

void task_table_place(struct task_table *table, struct known_task *task, bool outside)
{
    task->entry = task->outside == outside ? task->entry : INDEX_NONE;
    task->outside = table->log->processes.items[task->process].outside = outside;
}

static void update_process(const struct task_table *table, const struct task_event *event,
                           struct logged_process *process)
{
    process->last_interval = (uint32_t)table->log->interval_ends_ns.count;
    if (event->tid == event->pid || !*process->comm)
        memcpy(process->comm, event->comm, COMM_SIZE - 1);
    /* A new task is not yet in the cgroup that it is being cloned into. */
    if (event->kind == TASK_EVENT_FORK && process->cgroup_id)
        return;
    /* One that has left keeps the cgroup in which it counted. */
    if (!(table->membership.by_cgroup && process->workload && !event->in_target))
        process->cgroup_id = event->cgroup_id;
    bool watched =
        table->membership.whole_system || (event->in_target && event->kind != TASK_EVENT_FORK);
    if (watched && process->local_pid != table->membership.harness)
        process->workload = 1;
    if (process->workload)
        charge_log_cgroup(table->log, process->cgroup_id);
}

uint32_t task_table_take(struct task_table *table, const struct task_event *event)
{
    uint32_t position = index_get(&table->living, event->task, 0);
    bool at_start = !table->begun && event->kind == TASK_EVENT_SNAPSHOT;
    if (event->kind == TASK_EVENT_FORK || (position == INDEX_NONE && at_start))
        position = add_task(table, event);
    if (position == INDEX_NONE)
        return position;
    struct known_task *task = &table->tasks.items[position];
    struct logged_process *process = &table->log->processes.items[task->process];
    /* The address has passed to another task since the iterator saw it. */
    if (process->pid != event->pid ||
        (event->kind == TASK_EVENT_SNAPSHOT && event->time_ns < task->first_seen_ns))
        return INDEX_NONE;

    /* A task that is cloned into a cgroup is seen there later, and was there all along. */
    bool tells_place = table->membership.by_cgroup && event->kind != TASK_EVENT_FREE &&
                       event->kind != TASK_EVENT_LAST_SWITCH;
    task->crossed =
        tells_place && event->kind == TASK_EVENT_MOVE && task->outside == (bool)event->in_target;
    if (tells_place && event->kind != TASK_EVENT_MOVE)
        task_table_place(table, task, !event->in_target);
    task_table_log_growth(table, task, event->totals);
    if (task->crossed)
        task_table_place(table, task, !event->in_target);
    if (event->kind == TASK_EVENT_EXIT)
        task->exit_interval = (uint32_t)table->log->interval_ends_ns.count;
    if (event->kind != TASK_EVENT_FREE && event->kind != TASK_EVENT_LAST_SWITCH) {
        update_process(table, event, process);
        return position;
    }
    bool member = task_table_is_member(table, task);
    table->running_members -= member && !task->ended;
    task->ended = true;
    if (table->history)
        table->history->tasks.items[position].has_ended = true;
    if (event->kind == TASK_EVENT_FREE) {
        index_remove(&table->living, event->task, 0);
        table->unfreed_members -= member;
    }
    return position;
}
