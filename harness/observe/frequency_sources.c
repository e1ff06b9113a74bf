#include "observe/frequency_sources.h"

#include "analysis/frequency.h"
#include "base/clock.h"
#include "base/file.h"
#include "host/access.h"
#include "host/streams.h"
#include "host/sysfs.h"
#include "observers/frequency_trace.bytes.h"
#include "observers/observer_abi.h"

#define SYSFS_PERIOD_NS SECOND_NS

static const char *cpu_file(struct pool *pool, int cpu, const char *name)
{
    return sysfs_path(pool, pool_printf(pool, "devices/system/cpu/cpu%d/%s", cpu, name));
}

static double timestamp_counter_khz(void)
{
    SCOPED_POOL(pool);
    struct event event;
    struct counter counter;
    struct error ignored;
    if (!event_parse(pool, "msr/tsc/", &event, &ignored) ||
        !counter_open(pool, event, &counter, &ignored))
        return NAN;
    clock_sleep_until(clock_now_ns() + 20 * MILLISECOND_NS, &ignored);
    struct reading reading = counter_read(&counter);
    return (double)reading.count / (double)reading.running_ns * 1e6;
}

/*
 * The timestamp counter comes first: on a hybrid CPU, base_frequency differs by core and it
 * does not.
 */
double *frequency_base_khz(struct pool *pool)
{
    int limit = cpus_limit();
    double *base_khz = NEW_ARRAY(pool, double, (size_t)limit);
    double measured_khz = timestamp_counter_khz();
    for (int cpu = 0; cpu < limit; cpu++) {
        double stated_khz = file_number(cpu_file(pool, cpu, "cpufreq/base_frequency"), NULL);
        double nominal_mhz = file_number(cpu_file(pool, cpu, "acpi_cppc/nominal_freq"), NULL);
        base_khz[cpu] = nominal_mhz > 0 ? nominal_mhz * 1000 : NAN;
        base_khz[cpu] = stated_khz > 0 ? stated_khz : base_khz[cpu];
        base_khz[cpu] = measured_khz > 0 ? measured_khz : base_khz[cpu];
    }
    return base_khz;
}

struct ratio_reader {
    struct frequency_reader reader;
    enum frequency_source source;
    const double *base_khz;
    struct counters counters;
    struct reading (*last)[2];
};

static bool read_ratio(struct frequency_reader *reader, const struct harvest *harvest, double *khz,
                       struct error *err)
{
    struct ratio_reader *self = (struct ratio_reader *)reader;
    const struct counter *pair = self->counters.open.items;
    uint64_t began_ns = clock_cpu_ns();
    (void)err;
    for (size_t i = 0; i < pair[0].fds.count && i < pair[1].fds.count; i++) {
        double growth[2];
        for (int side = 0; side < 2; side++) {
            struct reading now = counter_read_fd(pair[side].fds.items[i].fd);
            growth[side] = (double)(now.count - self->last[i][side].count) *
                           reading_scale(self->last[i][side], now);
            self->last[i][side] = now;
        }
        int cpu = pair[0].fds.items[i].cpu;
        khz[cpu] = frequency_from_ratio(growth[0], growth[1], self->base_khz[cpu]);
    }
    harvest_cost(harvest, source_names[self->source], (double)pair[0].fds.count,
                 (double)(clock_cpu_ns() - began_ns));
    return true;
}

struct frequency_reader *frequency_open_ratio(struct pool *pool, enum frequency_source source,
                                              const double *base_khz, struct error *err)
{
    struct ratio_reader *self = NEW(pool, struct ratio_reader);
    event_list events;
    *self =
        (struct ratio_reader){.reader.read = read_ratio, .source = source, .base_khz = base_khz};
    if (!events_parse(pool, source == SOURCE_CYCLES ? "cycles,ref-cycles" : "msr/aperf/,msr/mperf/",
                      &events, err))
        return NULL;
    EACH(event, events)
        if (!counter_open(pool, *event, ADD(pool, self->counters.open), err))
            return NULL;
    const struct counter *first = self->counters.open.items;
    if (!first || !first->fds.count || isnan(base_khz[first->fds.items[0].cpu])) {
        FAIL(err, "the host states no base frequency");
        return NULL;
    }
    self->last = pool_alloc(pool, first->fds.count, sizeof *self->last);
    return &self->reader;
}

const struct counters *frequency_counters(const struct frequency_reader *ratio)
{
    return &((const struct ratio_reader *)ratio)->counters;
}

struct tracepoint_reader {
    struct frequency_reader reader;
    struct bpf_object *object;
    struct ring *changes;
    struct program_stats stats;
    size_t cpu_limit;
    struct frequency_track *tracks;
};

static int take_change(void *context, void *data, size_t size)
{
    struct tracepoint_reader *self = context;
    const struct frequency_change *change = data;
    (void)size;
    if (change->cpu < self->cpu_limit)
        frequency_track_change(&self->tracks[change->cpu], change->time_ns, change->khz);
    return 0;
}

static bool tend_tracepoint(struct frequency_reader *reader, struct error *err)
{
    return ring_consume(((struct tracepoint_reader *)reader)->changes, err);
}

static bool read_tracepoint(struct frequency_reader *reader, const struct harvest *harvest,
                            double *khz, struct error *err)
{
    struct tracepoint_reader *self = (struct tracepoint_reader *)reader;
    uint64_t now_ns = clock_now_ns();
    for (size_t cpu = 0; cpu < self->cpu_limit; cpu++)
        khz[cpu] = frequency_track_take(&self->tracks[cpu], now_ns);
    return harvest_programs(harvest, source_names[SOURCE_TRACEPOINT], self->object, &self->stats,
                            err);
}

struct frequency_reader *frequency_open_tracepoint(struct pool *pool, struct error *err)
{
    struct tracepoint_reader *self = NEW(pool, struct tracepoint_reader);
    if (!kernel_has_tracepoint("cpu_frequency")) {
        FAIL(err, "this kernel has no power:cpu_frequency tracepoint");
        return NULL;
    }
    self->reader = (struct frequency_reader){read_tracepoint, tend_tracepoint};
    self->cpu_limit = (size_t)cpus_limit();
    self->tracks = NEW_ARRAY(pool, struct frequency_track, self->cpu_limit);
    self->object = loader_open_embedded(pool, frequency_trace_object_bytes, err);
    if (!self->object)
        return NULL;
    bool ready =
        loader_resize(self->object, "sm_changes", loader_ring_size(1 << 16, 1 << 16, 1 << 26),
                      err) &&
        loader_load(self->object, err) &&
        (self->changes = ring_open(pool, self->object, "sm_changes", take_change, self, err)) &&
        loader_attach_all(pool, self->object, 0, err);
    return ready ? &self->reader : NULL;
}

struct polled_file {
    int cpu;
    const char *path;
    double sum_khz;
    double reads;
};

struct sysfs_reader {
    struct frequency_reader reader;
    LIST(struct polled_file) files;
    uint64_t due_ns;
    double calls;
    double time_ns;
};

static void sweep(struct sysfs_reader *self)
{
    uint64_t began_ns = clock_cpu_ns();
    EACH(file, self->files) {
        double khz = file_number(file->path, NULL);
        file->sum_khz += khz > 0 ? khz : 0;
        file->reads += khz > 0;
    }
    self->calls += (double)self->files.count;
    self->time_ns += (double)(clock_cpu_ns() - began_ns);
    self->due_ns = clock_now_ns() + SYSFS_PERIOD_NS;
}

static bool tend_sysfs(struct frequency_reader *reader, struct error *err)
{
    struct sysfs_reader *self = (struct sysfs_reader *)reader;
    (void)err;
    if (clock_now_ns() >= self->due_ns)
        sweep(self);
    return true;
}

static bool read_sysfs(struct frequency_reader *reader, const struct harvest *harvest, double *khz,
                       struct error *err)
{
    struct sysfs_reader *self = (struct sysfs_reader *)reader;
    (void)err;
    if (self->calls == 0)
        sweep(self);
    EACH(file, self->files) {
        khz[file->cpu] = file->sum_khz / file->reads;
        file->sum_khz = file->reads = 0;
    }
    harvest_cost(harvest, source_names[SOURCE_SYSFS], self->calls, self->time_ns);
    self->calls = self->time_ns = 0;
    return true;
}

struct frequency_reader *frequency_open_sysfs(struct pool *pool, struct error *err)
{
    struct sysfs_reader *self = NEW(pool, struct sysfs_reader);
    cpu_list online = cpus_online(pool);
    self->reader = (struct frequency_reader){read_sysfs, tend_sysfs};
    EACH(cpu, online) {
        const char *path = cpu_file(pool, *cpu, "cpufreq/scaling_cur_freq");
        if (file_text(pool, path))
            PUSH(pool, self->files, (struct polled_file){.cpu = *cpu, .path = path});
    }
    if (!self->files.count)
        FAIL(err, "no CPU has cpufreq/scaling_cur_freq");
    return self->files.count ? &self->reader : NULL;
}
