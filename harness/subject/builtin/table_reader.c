#include "subject/readers.h"

#include "host/cpus.h"
#include "host/streams.h"

#include <bpf/bpf.h>
#include <errno.h>

struct table_reader {
    struct reader reader;
    struct pool *pool;
    struct ring *sent;
    int sender_fd;
    enum charge_owner owner;
    charge_list pending;
};

static int take_sent(void *context, void *data, size_t size)
{
    struct table_reader *self = context;
    const struct owner_totals *totals = data;
    struct charge *charge = ADD(self->pool, self->pending);
    (void)size;
    *charge = (struct charge){.owner = self->owner,
                              .pid = totals->pid,
                              .tid = self->owner == OWNER_THREAD ? totals->owner : 0,
                              .alive_ns = totals->alive_ns};
    for (size_t metric = 0; metric < METRIC_MAX; metric++)
        charge->values[metric] = (double)totals->of[metric];
    return 0;
}

static bool gather(struct reader *reader, struct error *err)
{
    return ring_consume(((struct table_reader *)reader)->sent, err);
}

/* On that CPU, so that no switch comes between. Nothing runs on one that is offline. */
static bool send_table(const struct table_reader *self, __u64 cpu, struct error *err)
{
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &cpu, .ctx_size_in = sizeof cpu,
                .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (__u32)cpu);
    int code = bpf_prog_test_run_opts(self->sender_fd, &options);
    if (code == -ENXIO) {
        options.flags = options.cpu = 0;
        code = bpf_prog_test_run_opts(self->sender_fd, &options);
    }
    return code == 0 || FAIL(err, "cannot read the totals of CPU %llu: %m", cpu);
}

static bool drain(struct reader *reader, struct pool *pool, charge_list *charges, struct error *err)
{
    struct table_reader *self = (struct table_reader *)reader;
    for (int cpu = 0; cpu < cpus_limit(); cpu++)
        if (!gather(reader, err) || !send_table(self, (__u64)cpu, err))
            return false;
    if (!gather(reader, err))
        return false;
    charges_move(pool, &self->pending, charges);
    return true;
}

struct reader *table_reader_open(struct pool *pool, struct bpf_object *object, bool by_thread,
                                 struct error *err)
{
    struct table_reader *self = NEW(pool, struct table_reader);
    self->reader = (struct reader){.drain = drain, .gather = gather};
    self->pool = pool;
    self->owner = by_thread ? OWNER_THREAD : OWNER_PROCESS;
    self->sender_fd = bpf_program__fd(bpf_object__find_program_by_name(object, "sm_running"));
    self->sent = ring_open(pool, object, "sm_sent", take_sent, self, err);
    return self->sent ? &self->reader : NULL;
}
