/* The subject that has no BPF: it polls procfs. */
#include "subject/ops.h"

#include "base/clock.h"
#include "base/index.h"
#include "host/procfs.h"

#include <unistd.h>

struct polled {
    uint32_t pid;
    uint64_t seen_ticks;
    uint64_t charged_ticks;
};

struct procfs_reader {
    struct reader reader;
    struct pool *pool;
    struct index positions;
    LIST(struct polled) processes;
};

static void note_process(const struct procfs_process *process, void *context)
{
    struct procfs_reader *self = context;
    uint32_t position = index_get(&self->positions, process->start_ticks, process->pid);
    if (position == INDEX_NONE) {
        position = (uint32_t)self->processes.count;
        index_put(self->pool, &self->positions, process->start_ticks, process->pid, position);
        ADD(self->pool, self->processes)->pid = process->pid;
    }
    self->processes.items[position].seen_ticks = process->cpu_ticks;
}

static bool poll_processes(struct reader *reader, struct error *err)
{
    return procfs_scan(note_process, reader, err);
}

static bool drain(struct reader *reader, struct pool *pool, charge_list *charges, struct error *err)
{
    struct procfs_reader *self = (struct procfs_reader *)reader;
    double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    (void)err;
    EACH(process, self->processes) {
        if (process->seen_ticks <= process->charged_ticks)
            continue;
        PUSH(pool, *charges,
             (struct charge){
                 .owner = OWNER_LOCAL_PID,
                 .pid = process->pid,
                 .values = {(double)(process->seen_ticks - process->charged_ticks) * tick_ns}});
        process->charged_ticks = process->seen_ticks;
    }
    return true;
}

static bool open_poller(struct subject *subject, const struct subject_options *options,
                        struct error *err)
{
    (void)options;
    if (!procfs_check_own(err))
        return false;
    struct procfs_reader *self = NEW(subject->pool, struct procfs_reader);
    *self = (struct procfs_reader){.reader = {.drain = drain, .poll = poll_processes},
                                   .pool = subject->pool};
    subject->reader = &self->reader;
    subject->poll_period_ns = subject->spec->value * MILLISECOND_NS;
    return true;
}

const struct subject_ops poller_ops = {.open = open_poller};
