#include "analysis/lineup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Rows stay open this long for samples that are on their way. */
#define OPEN_ROWS 2

struct cell {
    uint32_t length;
    bool sampled;
};

struct lineup {
    struct pool *pool;
    size_t cpu_limit;
    size_t cpu_count;
    uint64_t origin_ns;
    uint64_t period_ns;
    uint64_t first_row; /* of `cells` */
    LIST(struct cell) cells;
    LIST(struct queue_sample) pending;
    struct queue_sample *latest; /* for each CPU */
};

struct lineup *lineup_new(struct pool *pool, size_t cpu_limit, size_t cpu_count, uint64_t origin_ns,
                          uint64_t period_ns)
{
    struct lineup *lineup = NEW(pool, struct lineup);
    /* A timer first fires after one period, so row 0 has no samples. */
    *lineup = (struct lineup){pool,
                              cpu_limit,
                              cpu_count,
                              origin_ns,
                              period_ns,
                              .first_row = 1,
                              .latest = NEW_ARRAY(pool, struct queue_sample, cpu_limit)};
    return lineup;
}

void lineup_add(struct lineup *lineup, struct queue_sample sample)
{
    if (sample.cpu < lineup->cpu_limit && sample.time_ns >= lineup->origin_ns)
        PUSH(lineup->pool, lineup->pending, sample);
}

/* A timer is never early, so a sample belongs to the last period that began before it. */
static uint64_t row_of(const struct lineup *lineup, uint64_t time_ns)
{
    return (time_ns - lineup->origin_ns) / lineup->period_ns;
}

static struct cell *cell_at(struct lineup *lineup, uint64_t row, size_t cpu)
{
    size_t needed = (row - lineup->first_row + 1) * lineup->cpu_limit;
    if (needed > lineup->cells.count)
        EXTEND(lineup->pool, lineup->cells, needed - lineup->cells.count);
    return &lineup->cells.items[needed - lineup->cpu_limit + cpu];
}

static void place(struct lineup *lineup, const struct queue_sample *sample)
{
    struct queue_sample *latest = &lineup->latest[sample->cpu];
    uint64_t row = row_of(lineup, sample->time_ns);
    if (row < lineup->first_row)
        return;
    struct cell displaced = *cell_at(lineup, row, sample->cpu);
    *cell_at(lineup, row, sample->cpu) = (struct cell){sample->length, true};
    /* Two at once: the first was a whole period late. */
    if (displaced.sampled && row > lineup->first_row &&
        !cell_at(lineup, row - 1, sample->cpu)->sampled)
        *cell_at(lineup, row - 1, sample->cpu) = displaced;
    /*
     * Silence means idle, unless the CPU has not switched since it was busy: then it was
     * held up.
     */
    if (latest->length && latest->switches == sample->switches)
        for (uint64_t missed = MAX(row_of(lineup, latest->time_ns) + 1, lineup->first_row);
             missed < row; missed++)
            *cell_at(lineup, missed, sample->cpu) = (struct cell){latest->length, true};
    *latest = *sample;
}

static int by_time(const void *left, const void *right)
{
    uint64_t first = ((const struct queue_sample *)left)->time_ns;
    uint64_t second = ((const struct queue_sample *)right)->time_ns;
    return (first > second) - (first < second);
}

struct lineup_totals lineup_close(struct lineup *lineup, uint64_t now_ns)
{
    struct lineup_totals totals = {0};
    if (lineup->pending.count)
        qsort(lineup->pending.items, lineup->pending.count, sizeof *lineup->pending.items, by_time);
    EACH(sample, lineup->pending)
        place(lineup, sample);
    lineup->pending.count = 0;

    uint64_t row = lineup->first_row;
    for (; row + OPEN_ROWS <= row_of(lineup, now_ns); row++) {
        uint32_t busy = 0;
        uint32_t waiting = 0;
        for (size_t cpu = 0; cpu < lineup->cpu_limit; cpu++) {
            uint32_t length = cell_at(lineup, row, cpu)->length;
            busy += length > 0;
            waiting += length > 0 ? length - 1 : 0;
        }
        totals.rows++;
        totals.unclaimed += (double)unclaimed_cpus((__u32)lineup->cpu_count, busy, waiting) /
                            (double)lineup->cpu_count;
        totals.utilisation += (double)busy / (double)lineup->cpu_count;
    }
    size_t scored = (row - lineup->first_row) * lineup->cpu_limit;
    lineup->cells.count -= scored;
    if (scored)
        memmove(lineup->cells.items, lineup->cells.items + scored,
                lineup->cells.count * sizeof(struct cell));
    lineup->first_row = row;
    return totals;
}
