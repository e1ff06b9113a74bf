#include "analysis/charge_log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct charge_log *charge_log_new(struct pool *pool, size_t variant_count)
{
    struct charge_log *log = NEW(pool, struct charge_log);
    log->pool = pool;
    log->variant_count = variant_count;
    log->columns = NEW_ARRAY(pool, struct log_column, VARIANT_COLUMN(variant_count));
    return log;
}

uint32_t charge_log_process(struct charge_log *log, uint32_t pid, uint32_t local_pid,
                            uint64_t start_ns)
{
    uint32_t position = index_get(&log->by_pid, pid, 0);
    if (position == INDEX_NONE || log->processes.items[position].start_ns != start_ns) {
        PUSH(log->pool, log->processes,
             (struct logged_process){
                 .pid = pid, .local_pid = local_pid, .start_ns = start_ns, .earlier = position});
        position = (uint32_t)log->processes.count - 1;
        index_put(log->pool, &log->by_pid, pid, 0, position);
        index_put(log->pool, &log->by_local_pid, local_pid, 0, position);
    }
    log->processes.items[position].last_interval = (uint32_t)log->interval_ends_ns.count;
    return position;
}

void charge_log_add_thread(struct charge_log *log, uint32_t process, uint32_t tid)
{
    index_put(log->pool, &log->by_tid, tid, 0, process);
}

uint32_t charge_log_owner(const struct charge_log *log, const struct charge *charge)
{
    const struct logged_process *processes = log->processes.items;
    if (charge->owner == OWNER_TID)
        return index_get(&log->by_tid, charge->tid, 0);
    if (charge->owner == OWNER_LOCAL_PID)
        return index_get(&log->by_local_pid, charge->pid, 0);

    uint32_t position = index_get(&log->by_pid, charge->pid, 0);
    if (charge->alive_ns) {
        while (position != INDEX_NONE && processes[position].start_ns > charge->alive_ns)
            position = processes[position].earlier;
        return position;
    }
    /* A hash keyed by pid alone bills whoever held the id first since the last drain. */
    while (position != INDEX_NONE && processes[position].earlier != INDEX_NONE &&
           processes[processes[position].earlier].last_interval == log->interval_ends_ns.count)
        position = processes[position].earlier;
    return position;
}

struct logged_cgroup *charge_log_cgroup(struct charge_log *log, uint64_t id)
{
    if (index_get(&log->by_cgroup_id, id, 0) == INDEX_NONE) {
        index_put(log->pool, &log->by_cgroup_id, id, 0, (uint32_t)log->cgroups.count);
        ADD(log->pool, log->cgroups)->id = id;
    }
    return &log->cgroups.items[index_get(&log->by_cgroup_id, id, 0)];
}

const char *charge_log_cgroup_name(const struct charge_log *log, struct pool *pool, uint64_t id)
{
    uint32_t position = index_get(&log->by_cgroup_id, id, 0);
    const char *name = position == INDEX_NONE ? NULL : log->cgroups.items[position].name;
    return name ? pool_strdup(pool, name) : pool_printf(pool, "(id %" PRIu64 ")", id);
}

void charge_log_add_truth(struct charge_log *log, uint32_t entry, const double values[METRIC_MAX])
{
    struct logged_charge *truth = &log->entries.items[entry];
    struct logged_process *process = &log->processes.items[truth->process];
    if (process->split_interval != log->interval_ends_ns.count)
        memset(process->true_parts, 0, sizeof process->true_parts);
    process->split_interval = (uint32_t)log->interval_ends_ns.count;
    for (size_t metric = 0; metric < METRIC_MAX; metric++) {
        truth->values[metric] += values[metric];
        process->true_parts[truth->outside][metric] += (float)values[metric];
    }
}

static double part_outside(const struct charge_log *log, const struct logged_process *process,
                           size_t metric)
{
    double outside = process->true_parts[true][metric];
    double whole = process->true_parts[false][metric] + outside;
    if (process->split_interval == log->interval_ends_ns.count && whole > 0)
        return outside / whole;
    return metric ? part_outside(log, process, 0) : process->outside;
}

/* A variant is drained once an interval, so its last charge is divided as truth was. */
static void split_last_entry(struct charge_log *log, const struct logged_process *process)
{
    struct logged_charge *inside = &log->entries.items[log->entries.count - 1];
    struct logged_charge outside = *inside;
    outside.outside = true;
    for (size_t metric = 0; metric < METRIC_MAX; metric++) {
        outside.values[metric] *= part_outside(log, process, metric);
        inside->values[metric] -= outside.values[metric];
    }
    if (part_outside(log, process, 0) == 1)
        log->entries.count--;
    PUSH(log->pool, log->entries, outside);
}

void charge_log_add(struct charge_log *log, size_t column, const struct charge *charge)
{
    bool thread_only = charge->owner == OWNER_THREAD_COPY;
    if (charge->pid == 0 && !thread_only)
        log->columns[column].idle_ns += charge->values[0];
    else if (!thread_only)
        log->columns[column].processes_ns += charge->values[0];
    uint32_t process = charge_log_owner(log, charge);
    if (process == INDEX_NONE && charge->owner == OWNER_PROCESS && charge->pid &&
        index_get(&log->by_tid, charge->pid, 0) != INDEX_NONE)
        log->columns[column].threads_ns += charge->values[0];
    if (process == INDEX_NONE)
        return;
    struct logged_charge *entry = ADD(log->pool, log->entries);
    *entry = (struct logged_charge){.process = process,
                                    .tid = charge->tid,
                                    .interval = (uint32_t)log->interval_ends_ns.count,
                                    .column = (uint16_t)column,
                                    .thread_only = thread_only,
                                    .names_cgroup = charge->names_cgroup,
                                    .cgroup_id = charge->cgroup_id};
    memcpy(entry->values, charge->values, sizeof entry->values);
    if (log->processes.items[process].workload)
        log->columns[column].squares_ns2 += charge->squares_ns2;
    if (part_outside(log, &log->processes.items[process], 0) > 0)
        split_last_entry(log, &log->processes.items[process]);
}

void charge_log_add_placed(struct charge_log *log, struct logged_charge entry)
{
    log->columns[entry.column].processes_ns += entry.values[0];
    PUSH(log->pool, log->entries, entry);
    log->placed++;
}

/* A process that moved is known to have only at its next event, so its whole interval moves too. */
void charge_log_end_interval(struct charge_log *log, double end_ns)
{
    for (; log->placed < log->entries.count; log->placed++) {
        struct logged_charge *entry = &log->entries.items[log->placed];
        if (!entry->names_cgroup)
            entry->cgroup_id = charge_log_billed(log, entry)->cgroup_id;
    }
    PUSH(log->pool, log->interval_ends_ns, end_ns);
}

static int by_account(const void *left, const void *right)
{
    const struct logged_charge *first = left;
    const struct logged_charge *second = right;
    const uint64_t fields[][2] = {{first->process, second->process},
                                  {first->column, second->column},
                                  {first->tid, second->tid},
                                  {first->cgroup_id, second->cgroup_id},
                                  {first->outside, second->outside},
                                  {first->thread_only, second->thread_only},
                                  {first->names_cgroup, second->names_cgroup}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i][0] != fields[i][1])
            return fields[i][0] < fields[i][1] ? -1 : 1;
    return 0;
}

void charge_log_fold(struct charge_log *log)
{
    struct logged_charge *entries = log->entries.items;
    size_t kept = 0;
    if (entries)
        qsort(entries, log->entries.count, sizeof *entries, by_account);
    EACH(entry, log->entries) {
        if (!kept || by_account(entry, &entries[kept - 1]) != 0) {
            entries[kept++] = *entry;
            continue;
        }
        for (size_t metric = 0; metric < METRIC_MAX; metric++)
            entries[kept - 1].values[metric] += entry->values[metric];
    }
    log->placed = log->entries.count = kept;
    log->is_folded = true;
}

const struct logged_process *charge_log_billed(const struct charge_log *log,
                                               const struct logged_charge *entry)
{
    static const struct logged_process background = {.local_pid = 1};
    return entry->process == INDEX_NONE ? &background : &log->processes.items[entry->process];
}

bool charge_log_counts(const struct logged_process *process)
{
    return process->local_pid && !process->is_tool;
}

double charge_log_tools_ns(const struct charge_log *log)
{
    double time_ns = 0;
    EACH(entry, log->entries) {
        const struct logged_process *process = charge_log_billed(log, entry);
        if (entry->column == TRUTH_COLUMN && process->is_tool && process->workload)
            time_ns += entry->values[0];
    }
    return time_ns;
}

void charge_log_scale_to_truth(struct charge_log *log, size_t column)
{
    double true_ns = -log->columns[column].unserved_ns;
    double billed = 0;
    EACH(entry, log->entries) {
        double amount = charge_log_counts(charge_log_billed(log, entry)) ? entry->values[0] : 0;
        true_ns += entry->column == TRUTH_COLUMN ? amount : 0;
        billed += entry->column == column ? amount : 0;
    }
    double scale = billed > 0 ? true_ns / billed : 0;
    EACH(entry, log->entries)
        entry->values[0] *= entry->column == column ? scale : 1;
    log->columns[column].idle_ns *= scale;
    log->columns[column].processes_ns *= scale;
}
