#include "timeline/trace_sorter.h"

#include "base/clock.h"
#include "base/file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

struct entry {
    struct trace_line line;
    size_t number;
};

struct trace_sorter {
    FILE *entries;
    size_t count;
    size_t switches;
    size_t perf_records; /* among those */
    bool out_of_order;
    uint64_t latest_ns;
    uint64_t *latest_on_cpu_ns;
    uint32_t cpus;
};

struct trace_sorter *trace_sorter_new(struct pool *pool, struct error *err)
{
    struct trace_sorter *self = NEW(pool, struct trace_sorter);
    self->latest_on_cpu_ns = NEW_ARRAY(pool, uint64_t, TIMELINE_CPU_LIMIT);
    self->entries = file_temporary(pool, err);
    return self->entries ? self : NULL;
}

static void store(struct trace_sorter *self, struct trace_line line, uint64_t time_ns)
{
    struct entry entry = {line, self->count++};
    entry.line.time_ns = time_ns;
    fwrite(&entry, sizeof entry, 1, self->entries);
}

void trace_sorter_add(struct trace_sorter *sorter, struct trace_line line)
{
    /* No slice may span either end of a stretch in which events were lost. */
    if (line.kind == LINE_LOSS && line.until_ns) {
        sorter->out_of_order = true;
        store(sorter, line, line.time_ns);
        line.lost = 0;
        store(sorter, line, line.until_ns);
        return;
    }

    /* Any other loss has no time of its own, and goes after the last switch on its CPU. */
    uint64_t *latest_ns =
        line.cpu == CPU_UNKNOWN ? &sorter->latest_ns : &sorter->latest_on_cpu_ns[line.cpu];
    if (line.kind == LINE_SWITCH) {
        sorter->out_of_order = sorter->out_of_order || line.time_ns < sorter->latest_ns;
        sorter->latest_ns = *latest_ns = line.time_ns;
        sorter->cpus = MAX(sorter->cpus, line.cpu + 1);
        sorter->switches++;
        sorter->perf_records += line.is_perf_record;
    }
    store(sorter, line, *latest_ns);
}

bool trace_sorter_check(const struct trace_sorter *sorter, struct error *err)
{
    if (ferror_unlocked(sorter->entries))
        return FAIL(err, "cannot write a temporary file: %m");
    return !interrupt_requested() || FAIL(err, "interrupted");
}

bool trace_sorter_has_switches(const struct trace_sorter *sorter)
{
    return sorter->switches > 0;
}

static int by_time(const void *left, const void *right)
{
    const struct entry *first = left;
    const struct entry *second = right;
    if (first->line.time_ns != second->line.time_ns)
        return first->line.time_ns < second->line.time_ns ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

static bool sort(struct trace_sorter *self)
{
    size_t size = self->count * sizeof(struct entry);
    struct entry *entries =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(self->entries), 0);
    if (entries == MAP_FAILED)
        return false;
    qsort(entries, self->count, sizeof *entries, by_time);
    return munmap(entries, size) == 0;
}

bool trace_sorter_finish(struct trace_sorter *sorter, uint32_t *cpus, struct error *err)
{
    *cpus = sorter->cpus;
    if (fflush(sorter->entries) != 0 || ferror(sorter->entries) ||
        (sorter->out_of_order && !sort(sorter)))
        return FAIL(err, "cannot write a temporary file: %m");
    rewind(sorter->entries);
    return true;
}

/* A file that has both the tracepoint and perf's own records has each switch twice. */
bool trace_sorter_next(struct trace_sorter *sorter, struct trace_line *line)
{
    struct entry entry;
    while (fread(&entry, sizeof entry, 1, sorter->entries) == 1) {
        *line = entry.line;
        if (!line->is_perf_record || sorter->perf_records == sorter->switches)
            return true;
    }
    return false;
}
