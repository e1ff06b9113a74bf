#include "measure/census.h"

#include <string.h>

static uint32_t bequest_of(const struct census *census, const struct sighting *sighting)
{
    uint32_t parent = sighting->kind == SIGHTING_FORK
                          ? index_get(&census->living, sighting->parent, 0)
                          : INDEX_NONE;
    if (parent != INDEX_NONE)
        return census->tasks.items[parent].bequest;
    for (uint32_t i = 0; !census->begun && i < census->membership.keepers.count; i++)
        if (sighting->local_pid == census->membership.keepers.items[i])
            return i + 1;
    return 0;
}

static uint32_t add_task(struct census *census, const struct sighting *sighting)
{
    struct books *books = census->books;
    struct census_task task = {
        .process =
            books_process(books, sighting->pid, sighting->local_pid, sighting->process_start_ns),
        .tid = sighting->tid,
        .bequest = bequest_of(census, sighting),
        .exit_interval = INDEX_NONE,
        .entry = INDEX_NONE,
        .first_seen_ns = sighting->time_ns,
    };
    if (sighting->kind == SIGHTING_FORK && task.bequest) {
        books->processes.items[task.process].workload = task.bequest;
        census->running_members++;
        census->unfreed_members++;
    }
    memcpy(task.totals, sighting->totals, sizeof task.totals);
    books_add_thread(books, task.process, task.tid);
    index_put(books->pool, &census->living, sighting->task, 0, (uint32_t)census->tasks.count);
    PUSH(books->pool, census->tasks, task);
    return (uint32_t)census->tasks.count - 1;
}

void census_book(struct census *census, struct census_task *task, const __u64 totals[TOTAL_COUNT])
{
    struct books *books = census->books;
    double growth[TOTAL_COUNT] = {0};
    bool grew = false;
    for (int total = 0; total < TOTAL_COUNT; total++) {
        if (totals[total] > task->totals[total]) {
            growth[total] = (double)(totals[total] - task->totals[total]);
            task->totals[total] = totals[total];
            grew = true;
        }
    }
    if (!grew || !census->begun)
        return;
    /* A task is freed well after its last slice, which belongs where it exited. */
    uint32_t interval = task->exit_interval == INDEX_NONE ? (uint32_t)books->interval_ends_ns.count
                                                          : task->exit_interval;
    if (task->entry == INDEX_NONE || books->entries.items[task->entry].interval != interval) {
        task->entry = (uint32_t)books->entries.count;
        PUSH(books->pool, books->entries,
             (struct book_entry){.process = task->process,
                                 .tid = task->tid,
                                 .interval = interval,
                                 .column = TRUTH_COLUMN});
    }
    double *values = books->entries.items[task->entry].values;
    values[0] += growth[TOTAL_RUNTIME_NS];
    for (size_t i = 0; i < census->counted.count; i++)
        values[1 + i] += event_true_value(census->counted.items[i].truth, growth);
}

static void update_process(const struct census *census, const struct sighting *sighting,
                           struct book_process *process)
{
    process->last_interval = (uint32_t)census->books->interval_ends_ns.count;
    if (sighting->tid == sighting->pid || !*process->comm)
        memcpy(process->comm, sighting->comm, COMM_SIZE - 1);
    /* A new task is not yet in the cgroup that it is being cloned into. */
    if (sighting->kind == SIGHTING_FORK && process->cgroup_id)
        return;
    process->cgroup_id = sighting->cgroup_id;
    bool watched =
        census->membership.whole_system || (sighting->in_target && sighting->kind != SIGHTING_FORK);
    if (watched && process->local_pid != census->membership.harness)
        process->workload = 1;
}

uint32_t census_take(struct census *census, const struct sighting *sighting)
{
    uint32_t position = index_get(&census->living, sighting->task, 0);
    bool at_start = !census->begun && sighting->kind == SIGHTING_SNAPSHOT;
    if (sighting->kind == SIGHTING_FORK || (position == INDEX_NONE && at_start))
        position = add_task(census, sighting);
    if (position == INDEX_NONE)
        return position;
    struct census_task *task = &census->tasks.items[position];
    struct book_process *process = &census->books->processes.items[task->process];
    /* The address has passed to another task since the iterator saw it. */
    if (process->pid != sighting->pid ||
        (sighting->kind == SIGHTING_SNAPSHOT && sighting->time_ns < task->first_seen_ns))
        return INDEX_NONE;

    census_book(census, task, sighting->totals);
    if (sighting->kind == SIGHTING_EXIT)
        task->exit_interval = (uint32_t)census->books->interval_ends_ns.count;
    if (sighting->kind != SIGHTING_FREE && sighting->kind != SIGHTING_LAST_SWITCH) {
        update_process(census, sighting, process);
        return position;
    }
    bool member = task->bequest && process->workload;
    census->running_members -= member && !task->ended;
    task->ended = true;
    if (sighting->kind == SIGHTING_FREE) {
        index_remove(&census->living, sighting->task, 0);
        census->unfreed_members -= member;
    }
    return position;
}
