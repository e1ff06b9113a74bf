#include "analysis/books.h"

#include <string.h>

struct books *books_new(struct pool *pool, size_t variant_count)
{
    struct books *books = NEW(pool, struct books);
    books->pool = pool;
    books->variant_count = variant_count;
    books->columns = NEW_ARRAY(pool, struct book_column, VARIANT_COLUMN(variant_count));
    return books;
}

uint32_t books_process(struct books *books, uint32_t pid, uint32_t local_pid, uint64_t start_ns)
{
    uint32_t position = index_get(&books->by_pid, pid, 0);
    if (position == INDEX_NONE || books->processes.items[position].start_ns != start_ns) {
        PUSH(books->pool, books->processes,
             (struct book_process){
                 .pid = pid, .local_pid = local_pid, .start_ns = start_ns, .earlier = position});
        position = (uint32_t)books->processes.count - 1;
        index_put(books->pool, &books->by_pid, pid, 0, position);
        index_put(books->pool, &books->by_local_pid, local_pid, 0, position);
    }
    books->processes.items[position].last_interval = (uint32_t)books->interval_ends_ns.count;
    return position;
}

void books_add_thread(struct books *books, uint32_t process, uint32_t tid)
{
    index_put(books->pool, &books->by_tid, tid, 0, process);
}

uint32_t books_owner(const struct books *books, const struct charge *charge)
{
    const struct book_process *processes = books->processes.items;
    if (charge->owner == OWNER_TID)
        return index_get(&books->by_tid, charge->tid, 0);
    if (charge->owner == OWNER_LOCAL_PID)
        return index_get(&books->by_local_pid, charge->pid, 0);

    uint32_t position = index_get(&books->by_pid, charge->pid, 0);
    if (charge->alive_ns) {
        while (position != INDEX_NONE && processes[position].start_ns > charge->alive_ns)
            position = processes[position].earlier;
        return position;
    }
    /* A hash keyed by pid alone bills whoever held the id first since the last drain. */
    while (position != INDEX_NONE && processes[position].earlier != INDEX_NONE &&
           processes[processes[position].earlier].last_interval == books->interval_ends_ns.count)
        position = processes[position].earlier;
    return position;
}

void books_add_charge(struct books *books, size_t column, const struct charge *charge)
{
    bool thread_only = charge->owner == OWNER_THREAD_COPY;
    if (charge->pid == 0 && !thread_only)
        books->columns[column].idle_ns += charge->values[0];
    uint32_t process = books_owner(books, charge);
    if (process == INDEX_NONE)
        return;
    struct book_entry *entry = ADD(books->pool, books->entries);
    *entry =
        (struct book_entry){process,          charge->tid, (uint32_t)books->interval_ends_ns.count,
                            (uint16_t)column, thread_only, {0}};
    memcpy(entry->values, charge->values, sizeof entry->values);
    if (books->processes.items[process].workload)
        books->columns[column].squares_ns2 += charge->squares_ns2;
}
