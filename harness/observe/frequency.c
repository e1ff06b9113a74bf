/*
 * CPU frequency from every source that the host has, side by side, and by process from the
 * cycles.
 */
#include "observe/frequency_sources.h"

#include "analysis/frequency.h"
#include "base/file.h"
#include "base/text.h"
#include "host/facts.h"
#include "subject/subject.h"

#include <string.h>

#define SILENT "tracepoint: no data: "

struct frequency {
    cpu_list online;
    size_t cpu_limit;
    const double *base_khz;
    const char *governor;
    struct frequency_reader *readers[SOURCE_COUNT];
    struct subject *by_process; /* `exact`, on cycles and reference cycles */
    struct program_stats on_switch;
    struct reading readings[2];
    double *busy_ns; /* of each CPU, at the last collection */
    double round_integral;
    double round_ns;
};

static struct subject *load_by_process(struct pool *pool, const struct counters *counters,
                                       struct error *err)
{
    struct variant_spec *spec = NEW(pool, struct variant_spec);
    struct subject_options options = {.counters = counters, .map_entries = 1};
    struct subject *variant =
        spec_parse(pool, "exact", NULL, NULL, spec, err) && subject_try(pool, spec, &options, err)
            ? subject_open(pool, spec, &options, err)
            : NULL;
    return variant && subject_activate(variant, err) ? variant : NULL;
}

static struct frequency_reader *open_source(struct pool *pool, const struct frequency *self,
                                            enum frequency_source source, struct error *err)
{
    if (source == SOURCE_TRACEPOINT)
        return frequency_open_tracepoint(pool, err);
    return source == SOURCE_SYSFS ? frequency_open_sysfs(pool, err)
                                  : frequency_open_ratio(pool, source, self->base_khz, err);
}

static void *open_frequency(struct pool *pool, text_list *missing)
{
    struct frequency *self = NEW(pool, struct frequency);
    struct error err;
    bool any = false;
    *self = (struct frequency){cpus_online(pool), (size_t)cpus_limit(), frequency_base_khz(pool),
                               .governor = host_facts_read(pool).governor,
                               .busy_ns = cpus_busy_ns(pool)};
    for (int source = 0; source < SOURCE_COUNT; source++) {
        struct pool *own = pool_new();
        self->readers[source] = open_source(own, self, source, &err);
        pool_keep_if(pool, own, self->readers[source]);
        any = any || self->readers[source];
        if (!self->readers[source])
            result_note(pool, missing, "%s: %s", source_names[source],
                        text_starts(err.message, "cycles: ") ? strchr(err.message, ' ') + 1
                                                             : err.message);
    }
    if (self->readers[SOURCE_CYCLES] &&
        !(self->by_process =
              load_by_process(pool, frequency_counters(self->readers[SOURCE_CYCLES]), &err)))
        result_note(pool, missing, "by process: %s", err.message);
    return any ? self : NULL;
}

static bool tend(void *state, struct error *err)
{
    struct frequency *self = state;
    uint64_t wake_ns = UINT64_MAX;
    if (self->by_process && !subject_tend(self->by_process, &wake_ns, err))
        return false;
    for (int source = 0; source < SOURCE_COUNT; source++)
        if (self->readers[source] && self->readers[source]->tend &&
            !self->readers[source]->tend(self->readers[source], err))
            return false;
    return true;
}

/* `positions` has those of the result's processes, by id, and grows in `scope`. */
static void add_process(const struct harvest *harvest, struct pool *scope, struct index *positions,
                        const struct charge *charge, const double scales[2], double base_khz)
{
    SCOPED_POOL(pool);
    struct frequency_result *result = (struct frequency_result *)harvest->result;
    uint32_t position = harvest->log ? charge_log_owner(harvest->log, charge) : INDEX_NONE;
    const struct logged_process *known =
        position == INDEX_NONE ? NULL : &harvest->log->processes.items[position];
    double cycles = charge->values[1] * scales[0];
    double khz = frequency_from_ratio(cycles, charge->values[2] * scales[1], base_khz);
    if (!(khz > 0) || (harvest->log && (!known || !known->workload)))
        return;
    int64_t pid = known ? known->local_pid : charge->pid;
    if (index_get(positions, (uint64_t)pid, 0) != INDEX_NONE) {
        struct process_frequency *process =
            &result->processes.items[index_get(positions, (uint64_t)pid, 0)];
        process->khz = (process->cycles + cycles) / (process->cycles / process->khz + cycles / khz);
        process->cycles += cycles;
        return;
    }
    index_put(scope, positions, (uint64_t)pid, 0, (uint32_t)result->processes.count);
    const char *comm =
        known ? known->comm : file_text(pool, pool_printf(pool, "/proc/%u/comm", charge->pid));
    PUSH(harvest->pool, result->processes,
         (struct process_frequency){pid, pool_strdup(harvest->pool, comm ? comm : "(ended)"),
                                    cycles, khz});
}

static bool collect_processes(struct frequency *self, const struct harvest *harvest,
                              double base_khz, struct error *err)
{
    SCOPED_POOL(pool);
    const struct frequency_result *result = (struct frequency_result *)harvest->result;
    struct index positions = {0};
    failure_list failures = {0};
    charge_list charges = {0};
    struct usage usage;
    double scales[2];
    if (!subject_drain(self->by_process, pool, &charges, err) ||
        !subject_usage(self->by_process, pool, &usage, err))
        return false;
    for (int side = 0; side < 2; side++) {
        struct reading now =
            counter_read(&frequency_counters(self->readers[SOURCE_CYCLES])->open.items[side]);
        scales[side] = reading_scale(self->readings[side], now);
        self->readings[side] = now;
    }
    EACH(process, result->processes)
        index_put(pool, &positions, (uint64_t)process->pid, 0,
                  (uint32_t)(process - result->processes.items));
    EACH(charge, charges)
        add_process(harvest, pool, &positions, charge, scales, base_khz);
    subject_add_failures(self->by_process, pool, &failures);
    EACH(failure, failures)
        if (failure->count > 0)
            result_note(harvest->pool, &harvest->result->missing,
                        "by process: some are missing or low (%s: %s)", failure->operation,
                        failure->cause);
    struct program_stats growth = program_stats_growth(self->on_switch, usage.on_switch);
    harvest_cost(harvest, "cycles by process", (double)growth.run_count,
                 (double)growth.run_time_ns);
    self->on_switch = usage.on_switch;
    return true;
}

/* The tracepoint fires only when the kernel sets a new frequency. */
static void explain_silence(const struct frequency *self, const struct harvest *harvest, bool heard)
{
    text_list *missing = &harvest->result->missing;
    if (heard && missing->count && text_starts(missing->items[missing->count - 1], SILENT))
        missing->count--;
    if (heard || !self->readers[SOURCE_TRACEPOINT])
        return;
    if (self->governor)
        result_note(harvest->pool, missing,
                    SILENT "the kernel set no new frequency under the %s governor", self->governor);
    else
        result_note(harvest->pool, missing, SILENT "no cpufreq driver is at work");
}

/* `khz` has cpu_limit values for each source. */
static void add_cpus(struct frequency *self, const struct harvest *harvest, const double *khz)
{
    struct frequency_result *result = (struct frequency_result *)harvest->result;
    SCOPED_POOL(pool);
    const double *busy_now_ns = cpus_busy_ns(pool);
    bool heard = false;
    for (size_t i = 0; i < self->online.count; i++) {
        if (i == result->cpus.count)
            PUSH(harvest->pool, result->cpus,
                 (struct cpu_frequency){.cpu = self->online.items[i], .khz = {NAN, NAN, NAN, NAN}});
        struct cpu_frequency *cpu = &result->cpus.items[i];
        double busy_ns = fmax(busy_now_ns[cpu->cpu] - self->busy_ns[cpu->cpu], 1);
        double now_khz[SOURCE_COUNT];
        double best_khz = NAN;
        for (int source = 0; source < SOURCE_COUNT; source++) {
            now_khz[source] = khz[(size_t)source * self->cpu_limit + (size_t)cpu->cpu];
            best_khz = isnan(best_khz) ? now_khz[source] : best_khz;
        }
        frequency_add_span(cpu, now_khz, busy_ns);
        self->busy_ns[cpu->cpu] = busy_now_ns[cpu->cpu];
        heard = heard || !isnan(cpu->khz[SOURCE_TRACEPOINT]);
        self->round_integral += isnan(best_khz) ? 0 : best_khz * busy_ns;
        self->round_ns += isnan(best_khz) ? 0 : busy_ns;
    }
    result->disagreement = frequency_overall_disagreement(result->cpus.items, result->cpus.count);
    explain_silence(self, harvest, heard);
    if (harvest->ends_round && self->round_ns > 0)
        PUSH(harvest->pool, result->round_khz, self->round_integral / self->round_ns);
}

static bool collect(void *state, const struct harvest *harvest, struct error *err)
{
    SCOPED_POOL(pool);
    struct frequency *self = state;
    struct frequency_result *result = (struct frequency_result *)harvest->result;
    double *khz = NEW_ARRAY(pool, double, SOURCE_COUNT * self->cpu_limit);
    for (size_t i = 0; i < SOURCE_COUNT * self->cpu_limit; i++)
        khz[i] = NAN;
    for (size_t source = 0; source < SOURCE_COUNT; source++)
        if (self->readers[source] &&
            !self->readers[source]->read(self->readers[source], harvest,
                                         khz + source * self->cpu_limit, err))
            return false;
    result->base_khz = self->base_khz[self->online.items[0]];
    add_cpus(self, harvest, khz);
    return !self->by_process || collect_processes(self, harvest, result->base_khz, err);
}

const struct observer_ops frequency_ops = {
    &frequency_shape, offsetof(struct observers_result, frequency), open_frequency, NULL, tend,
    collect};
