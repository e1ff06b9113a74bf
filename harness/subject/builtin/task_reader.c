#include "subject/readers.h"

#include "base/clock.h"
#include "base/index.h"
#include "host/cpus.h"
#include "host/streams.h"

#include <bpf/bpf.h>
#include <errno.h>

struct task_reader {
    struct reader reader;
    struct pool *pool;
    struct bpf_link *iterator;
    struct ring *ended;
    const struct bpf_program *for_running; /* to run on each CPU; may be NULL */
    cpu_list cpus;
    /* The last report on each living task. */
    struct index positions;
    LIST(struct task_totals) reported;
    LIST(uint32_t) vacant;
    charge_list pending;
    uint64_t first_drain_ns; /* 0 until then */
};

/* Returns the task's position in `reported`. */
static uint32_t take_report(struct task_reader *self, const struct totals_report *report)
{
    uint32_t birth = (uint32_t)report->totals.start_ns;
    uint32_t position = index_get(&self->positions, report->task, birth);
    if (position == INDEX_NONE) {
        position = self->vacant.count ? self->vacant.items[--self->vacant.count]
                                      : (uint32_t)self->reported.count;
        if (position == self->reported.count)
            ADD(self->pool, self->reported);
        self->reported.items[position] = (struct task_totals){0};
        index_put(self->pool, &self->positions, report->task, birth, position);
    }
    struct charge charge;
    if (charge_from_totals(&report->totals, &self->reported.items[position], &charge))
        PUSH(self->pool, self->pending, charge);
    return position;
}

static int take_ended(void *context, void *data, size_t size)
{
    struct task_reader *self = context;
    const struct totals_report *report = data;
    uint32_t birth = (uint32_t)report->totals.start_ns;
    (void)size;
    if (index_get(&self->positions, report->task, birth) == INDEX_NONE) {
        /* It was dead before the first drain, and its whole life lies outside ours. */
        if (!self->first_drain_ns || report->totals.start_ns < self->first_drain_ns)
            return 0;
        self->reader.lost_totals += report->lacks_totals;
    }
    uint32_t position = take_report(self, report);
    if (report->freed) {
        index_remove(&self->positions, report->task, birth);
        PUSH(self->pool, self->vacant, position);
    }
    return 0;
}

static bool gather(struct reader *reader, struct error *err)
{
    return ring_consume(((struct task_reader *)reader)->ended, err);
}

/* A CPU that has gone offline runs no task. */
static bool bill_running(const struct task_reader *self, struct error *err)
{
    for (size_t i = 0; self->for_running && i < self->cpus.count; i++) {
        LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU,
                    .cpu = (__u32)self->cpus.items[i]);
        if (bpf_prog_test_run_opts(bpf_program__fd(self->for_running), &options) != 0 &&
            errno != ENXIO)
            return FAIL(err, "cannot read the counters of CPU %d: %m", self->cpus.items[i]);
    }
    return true;
}

/* The iterator goes first, so that no report on a task can follow its last. */
static bool drain(struct reader *reader, struct pool *pool, charge_list *charges, struct error *err)
{
    SCOPED_POOL(scope);
    struct task_reader *self = (struct task_reader *)reader;
    struct bytes output;
    if (!self->first_drain_ns)
        self->first_drain_ns = clock_now_ns();
    if (!bill_running(self, err) || !iterator_run(scope, self->iterator, &output, err))
        return false;
    for (size_t i = 0; i < output.size / sizeof(struct totals_report); i++)
        take_report(self, (const struct totals_report *)output.data + i);
    if (!gather(reader, err))
        return false;
    charges_move(pool, &self->pending, charges);
    return true;
}

struct reader *task_reader_open(struct pool *pool, struct bpf_object *object, struct error *err)
{
    struct task_reader *self = NEW(pool, struct task_reader);
    self->reader = (struct reader){.drain = drain, .gather = gather};
    self->pool = pool;
    self->for_running = bpf_object__find_program_by_name(object, "sm_running");
    self->cpus = cpus_online(pool);
    self->iterator = iterator_open(pool, object, "sm_living", err);
    self->ended =
        self->iterator ? ring_open(pool, object, "sm_ended", take_ended, self, err) : NULL;
    return self->ended ? &self->reader : NULL;
}

bool task_reader_visit_all(struct reader *reader, struct error *err)
{
    SCOPED_POOL(pool);
    struct bytes unused;
    return iterator_run(pool, ((struct task_reader *)reader)->iterator, &unused, err);
}
