/* The charge log summed into rows: by process, thread or cgroup, over the round or window by
 * window. */
#pragma once

#include "analysis/charge_log.h"
#include "result/result.h"

struct table_row {
    uint64_t key; /* in a table by cgroup, its id */
    uint32_t
        process; /* the first that fell in it; may be INDEX_NONE in a row that is not a process's */
    uint32_t window;
    bool background; /* all that is not the workload is pooled in one row for each window */
};

struct table {
    size_t metric_count;
    size_t column_count;
    LIST(struct table_row) rows;
    number_list cells;
};

/* A window is `intervals_per_window` intervals long; 0 takes the round whole. */
struct table table_build(struct pool *pool, const struct charge_log *log, size_t metric_count,
                         enum scope scope, size_t intervals_per_window);

/* One value for each metric. */
static inline double *table_cells(const struct table *table, size_t row, size_t column)
{
    return table->cells.items + (row * table->column_count + column) * table->metric_count;
}
