#include "analysis/accuracy.h"

#include "analysis/rounds.h"
#include "analysis/scores.h"
#include "analysis/statistics.h"
#include "analysis/table.h"
#include "base/text.h"
#include "result/fields.h"

struct scorer {
    struct pool *pool;
    const struct charge_log *log;
    const struct scoring *scorings;
    struct round_result *round;
    struct scenario_result *scenario;
    bool by_cgroup;
};

static void score_column(const struct table *table, size_t against, size_t column, size_t metric,
                         double scale, double unserved_ns, double scores[SCORE_COUNT])
{
    SCOPED_POOL(pool);
    struct comparison *rows = NEW_ARRAY(pool, struct comparison, table->rows.count);
    for (size_t row = 0; row < table->rows.count; row++) {
        rows[row] = (struct comparison){
            table_cells(table, row, against)[metric], table_cells(table, row, column)[metric],
            table->rows.items[row].window, table->rows.items[row].background};
        if (rows[row].background)
            rows[row].truth = fmax(rows[row].truth - unserved_ns, 0);
    }
    scores_compute(rows, table->rows.count, scale, scores);
}

static struct metric_error *error_of(struct pool *pool, error_list *errors, const char *metric)
{
    EACH(error, *errors)
        if (text_equal(error->metric, metric))
            return error;
    struct metric_error *error = ADD_BLANK(pool, *errors, metric_error_shape);
    error->metric = metric;
    return error;
}

static bool bills_processes(const struct scorer *scorer, size_t variant, size_t metric)
{
    return scorer->scorings[variant].attributes[metric] &&
           !scorer->scenario->variants.items[variant].agent.by_cgroup;
}

/* The others would judge a total that was set equal to truth. */
static void keep_scores_of_split(double scores[SCORE_COUNT])
{
    for (int score = 0; score < SCORE_COUNT; score++)
        if (score != SCORE_SHARE && score != SCORE_MISSED && score != SCORE_TOP10)
            scores[score] = NAN;
}

static bool can_score(const struct scorer *scorer, size_t variant, size_t metric, enum scope scope)
{
    const struct scoring *scoring = &scorer->scorings[variant];
    if (!scoring->attributes[metric] || (scope == SCOPE_THREAD && !scoring->by_thread))
        return false;
    if ((scope != SCOPE_CGROUP && !bills_processes(scorer, variant, metric)) ||
        (scope == SCOPE_INTERVAL && scoring->lags))
        return false;
    if (scope == SCOPE_VS_PROBE)
        return scoring->probe != SIZE_MAX && bills_processes(scorer, scoring->probe, metric);
    return !scoring->is_truth[metric];
}

static void score_scope(const struct scorer *scorer, const struct table *table, enum scope scope)
{
    for (size_t index = 0; index < scorer->scenario->variants.count; index++) {
        struct variant_result *variant = &scorer->scenario->variants.items[index];
        size_t against =
            scope == SCOPE_VS_PROBE ? VARIANT_COLUMN(scorer->scorings[index].probe) : TRUTH_COLUMN;
        for (size_t metric = 0; metric < table->metric_count; metric++) {
            if (!can_score(scorer, index, metric, scope))
                continue;
            double scores[SCORE_COUNT];
            score_column(table, against, VARIANT_COLUMN(index), metric,
                         metric ? variant->counter_scale : variant->scale,
                         scorer->log->columns[VARIANT_COLUMN(index)].unserved_ns, scores);
            if (variant->agent.split_only)
                keep_scores_of_split(scores);
            struct metric_error *error = error_of(scorer->pool, &variant->errors[scope],
                                                  scorer->scenario->metrics.items[metric]);
            for (int score = 0; score < SCORE_COUNT; score++)
                PUSH(scorer->pool, error->scores[score].samples, scores[score]);
            if (metric == 0 && scope == result_main_scope(variant))
                PUSH(scorer->pool, variant->misbilled_joules.samples,
                     scores[SCORE_SHARE] * scorer->round->dynamic_joules);
        }
    }
}

static void copy_row(const struct scorer *scorer, const struct table *table, enum scope scope,
                     size_t row, struct values *truth, values_list *attributed)
{
    size_t variant_count = scorer->scenario->variants.count;
    EXTEND(scorer->pool, *attributed, variant_count);
    for (size_t column = 0; column < VARIANT_COLUMN(variant_count); column++) {
        struct values *values = column == TRUTH_COLUMN ? truth : &attributed->items[column - 1];
        values->count = table->metric_count;
        for (size_t metric = 0; metric < table->metric_count; metric++) {
            bool known = column == TRUTH_COLUMN ||
                         (scope == SCOPE_CGROUP ? scorer->scorings[column - 1].attributes[metric]
                                                : bills_processes(scorer, column - 1, metric));
            values->of[metric] = known ? table_cells(table, row, column)[metric] : NAN;
        }
    }
}

static void keep_processes(const struct scorer *scorer, const struct table *table)
{
    struct round_result *round = scorer->round;
    double largest_ns = 0;
    double total_ns = 0;
    round->cpu_ns = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        double time_ns = table_cells(table, row, TRUTH_COLUMN)[0];
        total_ns += time_ns;
        if (table->rows.items[row].background) {
            copy_row(scorer, table, SCOPE_PROCESS, row, &round->background_truth,
                     &round->background_attributed);
            continue;
        }
        const struct logged_process *process =
            &scorer->log->processes.items[table->rows.items[row].process];
        struct process_row *kept = ADD(scorer->pool, scorer->scenario->processes);
        *kept = (struct process_row){
            .round = round->round,
            .pid = process->local_pid,
            .start_ns = (int64_t)process->start_ns,
            .comm = pool_strdup(scorer->pool, process->comm),
            .workload = process->workload,
            .cgroup = scorer->by_cgroup
                          ? charge_log_cgroup_name(scorer->log, scorer->pool, process->cgroup_id)
                          : NULL};
        copy_row(scorer, table, SCOPE_PROCESS, row, &kept->truth, &kept->attributed);
        round->cpu_ns += time_ns;
        largest_ns = fmax(largest_ns, time_ns);
    }
    round->largest_share = fmax(largest_ns / round->cpu_ns, 1 - round->cpu_ns / total_ns);
}

static void keep_cgroups(const struct scorer *scorer, const struct table *table)
{
    EACH(row, table->rows) {
        struct cgroup_row *kept = ADD(scorer->pool, scorer->scenario->cgroups);
        kept->round = scorer->round->round;
        kept->name =
            row->background ? NULL : charge_log_cgroup_name(scorer->log, scorer->pool, row->key);
        copy_row(scorer, table, SCOPE_CGROUP, (size_t)(row - table->rows.items), &kept->truth,
                 &kept->attributed);
    }
}

static void keep_load(const struct scorer *scorer, const struct table *table)
{
    size_t variant_count = scorer->scenario->variants.count;
    EACH(end_ns, scorer->log->interval_ends_ns) {
        struct load_point *point = ADD(scorer->pool, scorer->round->load);
        point->end_ns = *end_ns;
        for (size_t variant = 0; variant < variant_count; variant++) {
            bool is_known = bills_processes(scorer, variant, 0) && !scorer->scorings[variant].lags;
            PUSH(scorer->pool, point->attributed_ns, is_known ? 0 : NAN);
        }
    }
    for (size_t row = 0; row < table->rows.count; row++) {
        if (table->rows.items[row].background)
            continue;
        struct load_point *point = &scorer->round->load.items[table->rows.items[row].window];
        point->true_ns += table_cells(table, row, TRUTH_COLUMN)[0];
        for (size_t variant = 0; variant < variant_count; variant++)
            point->attributed_ns.items[variant] +=
                table_cells(table, row, VARIANT_COLUMN(variant))[0];
    }
}

/* Time only, for windows of 1, 2, 4, ... intervals. `step` counts those doublings. */
static void score_window(const struct scorer *scorer, size_t step)
{
    SCOPED_POOL(pool);
    struct table table = table_build(pool, scorer->log, 1, SCOPE_PROCESS, (size_t)1 << step);
    for (size_t index = 0; index < scorer->scenario->variants.count; index++) {
        struct variant_result *variant = &scorer->scenario->variants.items[index];
        double scores[SCORE_COUNT];
        if (!can_score(scorer, index, 0, SCOPE_INTERVAL))
            continue;
        if (step == variant->windows.count)
            ADD_BLANK(scorer->pool, variant->windows, window_error_shape)->window_ns =
                ldexp(scorer->scenario->interval_ns, (int)step);
        score_column(&table, TRUTH_COLUMN, VARIANT_COLUMN(index), 0, variant->scale, 0, scores);
        if (variant->agent.split_only)
            keep_scores_of_split(scores);
        PUSH(scorer->pool, variant->windows.items[step].wape.samples, scores[SCORE_WAPE]);
        PUSH(scorer->pool, variant->windows.items[step].share.samples, scores[SCORE_SHARE]);
    }
}

static void keep_extras(const struct scorer *scorer)
{
    for (size_t index = 0; index < scorer->scenario->variants.count; index++) {
        struct variant_result *variant = &scorer->scenario->variants.items[index];
        const struct log_column *column = &scorer->log->columns[VARIANT_COLUMN(index)];
        double attributed_ns = 0;
        if (!bills_processes(scorer, index, 0))
            continue;
        PUSH(scorer->pool, variant->idle_ns.samples, column->idle_ns);
        PUSH(scorer->pool, variant->idle_share.samples,
             rounds_idle_share(column->idle_ns, column->processes_ns));
        PUSH(scorer->pool, variant->thread_share.samples,
             column->threads_ns > 0 ? column->threads_ns / column->processes_ns : 0);
        EACH(point, scorer->round->load)
            attributed_ns += point->attributed_ns.items[index];
        if (scorer->scorings[index].has_standard_error && !scorer->log->is_folded)
            PUSH(scorer->pool, variant->standard_error.samples,
                 sampling_error(column->squares_ns2, variant->scale) /
                     (variant->scale * attributed_ns));
    }
}

static void score_rows(const struct scorer *scorer, enum scope scope)
{
    SCOPED_POOL(pool);
    struct table table = table_build(pool, scorer->log, scorer->scenario->metrics.count, scope,
                                     scope == SCOPE_INTERVAL);
    score_scope(scorer, &table, scope);
    if (scope == SCOPE_CGROUP)
        keep_cgroups(scorer, &table);
    if (scope == SCOPE_INTERVAL)
        keep_load(scorer, &table);
    if (scope == SCOPE_PROCESS) {
        score_scope(scorer, &table, SCOPE_VS_PROBE);
        keep_processes(scorer, &table);
    }
}

void accuracy_score_round(struct pool *pool, const struct charge_log *log,
                          const struct scoring *scorings, bool by_cgroup,
                          struct round_result *round, struct scenario_result *scenario)
{
    const struct scorer scorer = {pool, log, scorings, round, scenario, by_cgroup};
    score_rows(&scorer, SCOPE_THREAD);
    if (!log->is_folded)
        score_rows(&scorer, SCOPE_INTERVAL);
    if (by_cgroup)
        score_rows(&scorer, SCOPE_CGROUP);
    for (size_t step = 0; !log->is_folded && (size_t)1 << step <= log->interval_ends_ns.count;
         step++)
        score_window(&scorer, step);
    score_rows(&scorer, SCOPE_PROCESS);
    keep_extras(&scorer);
}
