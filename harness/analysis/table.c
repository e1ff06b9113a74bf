#include "analysis/table.h"

#define BACKGROUND_KEY UINT64_MAX

/* Those that the workload's processes have truly been in. */
static struct index workload_cgroups(struct pool *pool, const struct charge_log *log)
{
    struct index cgroups = {0};
    EACH(process, log->processes)
        if (process->workload)
            index_put(pool, &cgroups, process->cgroup_id, 0, 0);
    EACH(entry, log->entries)
        if (entry->column == TRUTH_COLUMN && !entry->outside &&
            charge_log_billed(log, entry)->workload)
            index_put(pool, &cgroups, entry->cgroup_id, 0, 0);
    return cgroups;
}

static uint64_t row_key(const struct logged_charge *entry, const struct logged_process *process,
                        enum scope scope, const struct index *cgroups)
{
    if (scope == SCOPE_CGROUP && entry->names_cgroup)
        return index_get(cgroups, entry->cgroup_id, 0) == INDEX_NONE ? BACKGROUND_KEY
                                                                     : entry->cgroup_id;
    if (!process->workload || entry->outside)
        return BACKGROUND_KEY;
    if (scope == SCOPE_CGROUP)
        return entry->cgroup_id;
    return (uint64_t)(scope == SCOPE_THREAD ? entry->tid : 0) << 32 | entry->process;
}

struct table table_build(struct pool *pool, const struct charge_log *log, size_t metric_count,
                         enum scope scope, size_t intervals_per_window)
{
    SCOPED_POOL(scope_pool);
    struct table table = {.metric_count = metric_count,
                          .column_count = VARIANT_COLUMN(log->variant_count)};
    struct index positions = {0};
    struct index cgroups =
        scope == SCOPE_CGROUP ? workload_cgroups(scope_pool, log) : (struct index){0};
    EACH(entry, log->entries) {
        const struct logged_process *process = charge_log_billed(log, entry);
        if (!charge_log_counts(process) ||
            (scope == SCOPE_THREAD ? !entry->tid : entry->thread_only))
            continue;
        uint64_t key = row_key(entry, process, scope, &cgroups);
        uint32_t window =
            intervals_per_window ? entry->interval / (uint32_t)intervals_per_window : 0;
        uint32_t row = index_get(&positions, key, window);
        if (row == INDEX_NONE) {
            row = (uint32_t)table.rows.count;
            index_put(scope_pool, &positions, key, window, row);
            PUSH(pool, table.rows,
                 (struct table_row){key, entry->process, window, key == BACKGROUND_KEY});
            EXTEND(pool, table.cells, table.column_count * metric_count);
        }
        for (size_t metric = 0; metric < metric_count; metric++)
            table_cells(&table, row, entry->column)[metric] += entry->values[metric];
    }
    return table;
}
