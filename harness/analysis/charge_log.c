#include "analysis/charge_log.h"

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
    if (charge->owner == OWNER_LOCAL_PID || charge->owner == OWNER_CLAIMED_PID)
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

void charge_log_add(struct charge_log *log, size_t column, const struct charge *charge)
{
    bool thread_only = charge->owner == OWNER_THREAD_COPY;
    bool has_process = charge->owner != OWNER_NO_PROCESS;
    if (charge->pid == 0 && !thread_only && has_process)
        log->columns[column].idle_ns += charge->values[0];
    uint32_t process = has_process ? charge_log_owner(log, charge) : INDEX_NONE;
    if (process == INDEX_NONE && has_process &&
        !(charge->owner == OWNER_CLAIMED_PID && charge->pid))
        return;
    struct logged_charge *entry = ADD(log->pool, log->entries);
    *entry = (struct logged_charge){process,
                                    charge->tid,
                                    (uint32_t)log->interval_ends_ns.count,
                                    (uint16_t)column,
                                    thread_only,
                                    {0},
                                    charge->names_cgroup,
                                    charge->cgroup_id};
    memcpy(entry->values, charge->values, sizeof entry->values);
    if (process != INDEX_NONE && log->processes.items[process].workload)
        log->columns[column].squares_ns2 += charge->squares_ns2;
}

const struct logged_process *charge_log_billed(const struct charge_log *log,
                                               const struct logged_charge *entry)
{
    static const struct logged_process background = {.local_pid = 1};
    return entry->process == INDEX_NONE ? &background : &log->processes.items[entry->process];
}

void charge_log_scale_to_truth(struct charge_log *log, size_t column)
{
    double true_ns = 0;
    double billed = 0;
    EACH(entry, log->entries) {
        double amount = charge_log_billed(log, entry)->local_pid ? entry->values[0] : 0;
        true_ns += entry->column == TRUTH_COLUMN ? amount : 0;
        billed += entry->column == column ? amount : 0;
    }
    double scale = billed > 0 ? true_ns / billed : 0;
    EACH(entry, log->entries)
        entry->values[0] *= entry->column == column ? scale : 1;
    log->columns[column].idle_ns *= scale;
}
