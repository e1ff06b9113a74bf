/* Unclaimed idle: CPUs left idle while threads wait on other CPUs' queues, sampled and traced. */
#include "observe/ops.h"

#include "analysis/lineup.h"
#include "base/clock.h"
#include "host/access.h"
#include "host/constants.h"
#include "host/streams.h"
#include "observers/queue_samples.bytes.h"
#include "observers/queue_trace.bytes.h"

#include <bpf/bpf.h>

#define PERIOD_NS (SECOND_NS / 99)

struct unclaimed {
    struct pool *pool;
    cpu_list online;
    struct bpf_object *sampler; /* either may be NULL */
    struct bpf_object *tracer;
    struct ring *samples;
    struct lineup *lineup;
    struct queue_integrals integrals; /* at the last collection */
    struct program_stats sampler_stats;
    struct program_stats tracer_stats;
};

static int take_sample(void *context, void *data, size_t size)
{
    (void)size;
    lineup_add(((struct unclaimed *)context)->lineup, *(const struct queue_sample *)data);
    return 0;
}

static struct bpf_object *load_sampler(struct unclaimed *self, struct error *err)
{
    struct bpf_object *object = loader_open_embedded(self->pool, queue_samples_object_bytes, err);
    if (!object ||
        !loader_resize(object, "sm_samples", loader_ring_size(16384, 1 << 16, 1 << 26), err))
        return NULL;
    return loader_load(object, err) && (self->samples = ring_open(self->pool, object, "sm_samples",
                                                                  take_sample, self, err))
               ? object
               : NULL;
}

static struct bpf_object *load_tracer(struct unclaimed *self, bool sleepers_stay, struct error *err)
{
    __u32 cpu_count = (__u32)self->online.count;
    if (!kernel_has_tracepoint("sched_update_nr_running_tp")) {
        FAIL(err, "this kernel has no sched_update_nr_running_tp tracepoint");
        return NULL;
    }
    struct bpf_object *object = loader_open_embedded(self->pool, queue_trace_object_bytes, err);
    if (!object || !constant_set_bytes(object, "cpu_count", &cpu_count, sizeof cpu_count, err) ||
        !loader_resize(object, "sm_lengths", (size_t)cpus_limit(), err))
        return NULL;
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "sm_queue_sleep"),
                              sleepers_stay);
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "sm_queue_wake"),
                              sleepers_stay);
    return loader_load(object, err) ? object : NULL;
}

static void *open_unclaimed(struct pool *pool, text_list *missing)
{
    struct unclaimed *self = NEW(pool, struct unclaimed);
    struct error err;
    *self = (struct unclaimed){.pool = pool, .online = cpus_online(pool)};
    if (!kernel_has_member("sched_entity", "cfs_rq")) {
        result_note(pool, missing,
                    "run queues: reaching them takes a kernel with CONFIG_FAIR_GROUP_SCHED");
        return NULL;
    }
    bool sleepers_stay = kernel_has_member("sched_entity", "sched_delayed");
    if (sleepers_stay && !kernel_has_member("cfs_rq", "h_nr_runnable") &&
        !kernel_has_member("cfs_rq", "h_nr_delayed"))
        result_note(pool, missing,
                    "sleepers: this kernel leaves some on their queues without counting them, so "
                    "the figures run high");
    self->sampler = load_sampler(self, &err);
    if (!self->sampler)
        result_note(pool, missing, "sampled: %s", err.message);
    self->tracer = load_tracer(self, sleepers_stay, &err);
    if (!self->tracer)
        result_note(pool, missing, "traced: %s", err.message);
    return self->sampler || self->tracer ? self : NULL;
}

/* Brought up to this moment, since no queue may have changed for a long time. */
static struct queue_integrals read_integrals(const struct unclaimed *self)
{
    struct queue_integrals now = {0};
    __u32 key = 0;
    bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(self->tracer, ".bss"), &key, &now);
    uint64_t now_ns = clock_now_ns();
    uint64_t span_ns = now.changed_ns ? now_ns - now.changed_ns : 0;
    now.unclaimed_ns += span_ns * unclaimed_cpus((__u32)self->online.count, QUEUES_BUSY(now.counts),
                                                 QUEUES_WAITING(now.counts));
    now.busy_ns += span_ns * QUEUES_BUSY(now.counts);
    now.changed_ns = now_ns;
    return now;
}

static bool start_tracer(struct unclaimed *self, struct error *err)
{
    int first = bpf_program__fd(bpf_object__find_program_by_name(self->tracer, "sm_queue_first"));
    if (!loader_attach_all(self->pool, self->tracer, 0, err))
        return false;
    EACH(cpu, self->online) {
        LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (__u32)*cpu);
        if (bpf_prog_test_run_opts(first, &options) != 0)
            return FAIL(err, "cannot read the run queue of CPU %d: %m", *cpu);
    }
    self->integrals = read_integrals(self);
    return true;
}

static bool start(void *state, struct error *err)
{
    struct unclaimed *self = state;
    if (self->tracer && !start_tracer(self, err))
        return false;
    self->lineup =
        lineup_new(self->pool, (size_t)cpus_limit(), self->online.count, clock_now_ns(), PERIOD_NS);
    return !self->sampler || loader_attach_all(self->pool, self->sampler, PERIOD_NS, err);
}

static bool tend(void *state, struct error *err)
{
    struct unclaimed *self = state;
    return !self->sampler || ring_consume(self->samples, err);
}

static bool collect(void *state, const struct harvest *harvest, struct error *err)
{
    struct unclaimed *self = state;
    struct unclaimed_result *result = (struct unclaimed_result *)harvest->result;
    struct unclaimed_point point = {result->common.wall_ns + harvest->span_ns, NAN, NAN, NAN};
    if (self->sampler) {
        struct lineup_totals totals = lineup_close(self->lineup, clock_now_ns());
        point.sampled = totals.unclaimed / totals.rows;
        point.utilisation = totals.utilisation / totals.rows;
    }
    if (self->tracer) {
        struct queue_integrals now = read_integrals(self);
        double machine_ns =
            (double)(now.changed_ns - self->integrals.changed_ns) * (double)self->online.count;
        /* A change that is half recorded as it is read can make an integral dip by a hair. */
        point.traced = fmax(0, (double)(int64_t)(now.unclaimed_ns - self->integrals.unclaimed_ns) /
                                   machine_ns);
        point.utilisation =
            fmax(0, (double)(int64_t)(now.busy_ns - self->integrals.busy_ns) / machine_ns);
        self->integrals = now;
    }
    PUSH(harvest->pool, result->series, point);
    harvest_mean(harvest, &result->sampled, point.sampled);
    harvest_mean(harvest, &result->traced, point.traced);
    harvest_mean(harvest, &result->utilisation, point.utilisation);
    result->difference = result->sampled - result->traced;
    return (!self->sampler ||
            harvest_programs(harvest, "sampled", self->sampler, &self->sampler_stats, err)) &&
           (!self->tracer ||
            harvest_programs(harvest, "traced", self->tracer, &self->tracer_stats, err));
}

const struct observer_ops unclaimed_ops = {
    &unclaimed_shape, offsetof(struct observers_result, unclaimed), open_unclaimed, start, tend,
    collect};
