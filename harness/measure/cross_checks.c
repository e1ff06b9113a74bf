#include "measure/cross_checks.h"

#include "base/clock.h"
#include "chain.bytes.h"
#include "chain_abi.h"
#include "host/cgroup.h"
#include "host/energy.h"
#include "host/loader.h"

#define IDLE_SAMPLE_NS SECOND_NS

struct cross_checks {
    struct session *session;
    struct workloads *workloads;
    struct bpf_object *chain;
    struct reading readings[COUNTER_MAX];
    struct energy_meter *meter;
    double joules_before;
    double watched_before_ns;
    uint64_t began_ns;
};

/* The workloads are prepared but not started. */
static bool measure_idle(struct cross_checks *self, struct error *err)
{
    uint64_t began_ns = clock_now_ns();
    double before = energy_meter_joules(self->meter);
    if (!clock_sleep_until(began_ns + IDLE_SAMPLE_NS, err))
        return false;
    self->session->idle_watts =
        (energy_meter_joules(self->meter) - before) / ((double)(clock_now_ns() - began_ns) / 1e9);
    return true;
}

struct cross_checks *cross_checks_open(struct pool *pool, struct session *session,
                                       struct workloads *workloads, struct error *err)
{
    struct cross_checks *self = NEW(pool, struct cross_checks);
    *self = (struct cross_checks){.session = session, .workloads = workloads};
    /* Work that the harness did not start cannot be paused to measure idle power. */
    self->meter = session->scenario->workloads.count ? energy_meter_open(pool) : NULL;
    if (self->meter && isnan(session->idle_watts) && !measure_idle(self, err))
        return NULL;
    self->chain = loader_open_embedded(pool, chain_object_bytes, err);
    return self->chain && loader_load(self->chain, err) &&
                   loader_attach_all(pool, self->chain, 0, err)
               ? self
               : NULL;
}

/* The running total of work that the harness did not start. */
static double watched_cpu_ns(const struct scenario *scenario)
{
    return scenario->cgroup ? cgroup_cpu_ns(scenario->cgroup)
                            : machine_load_now().busy_ns - (double)clock_cpu_ns();
}

void cross_checks_start(struct cross_checks *self)
{
    for (size_t i = 0; i < self->session->counted.count; i++)
        self->readings[i] = counter_read(&self->session->counters.open.items[i]);
    self->joules_before = self->meter ? energy_meter_joules(self->meter) : NAN;
    self->watched_before_ns = watched_cpu_ns(self->session->scenario);
    self->began_ns = clock_now_ns();
}

void cross_checks_interval(struct cross_checks *self, double scales[COUNTER_MAX])
{
    for (size_t i = 0; i < self->session->counted.count; i++) {
        struct reading now = counter_read(&self->session->counters.open.items[i]);
        struct reading *total = &self->session->counted_in_rounds[i];
        double scale = reading_scale(self->readings[i], now);
        scales[i] = isnan(scale) ? 1 : scale;
        if (now.enabled_ns >= self->readings[i].enabled_ns &&
            now.running_ns >= self->readings[i].running_ns) {
            total->enabled_ns += now.enabled_ns - self->readings[i].enabled_ns;
            total->running_ns += now.running_ns - self->readings[i].running_ns;
        }
        self->readings[i] = now;
    }
    if (self->meter)
        energy_meter_joules(self->meter);
}

bool cross_checks_stop(struct cross_checks *self, struct round_result *round, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = self->session;
    const struct scenario *scenario = session->scenario;
    size_t cpu_count = 0;
    const struct chain *chains = loader_per_cpu(pool, self->chain, "sm_chains", &cpu_count, err);
    if (!chains)
        return false;
    for (size_t cpu = 0; cpu < cpu_count; cpu++)
        accumulate(&session->out->lost_switches, (double)chains[cpu].breaks);

    if (!scenario->workloads.count) {
        round->cross_check_ns = watched_cpu_ns(scenario) - self->watched_before_ns;
        session->out->truth.cross_check = scenario->cgroup ? "cgroup" : "/proc/stat";
    }
    if (self->meter) {
        double idle_joules = session->idle_watts * (double)(clock_now_ns() - self->began_ns) / 1e9;
        double above_idle = energy_meter_joules(self->meter) - self->joules_before - idle_joules;
        round->dynamic_joules = above_idle > 0 ? above_idle : NAN;
    }
    if (isnan(round->dynamic_joules))
        result_note(session->run.pool, &session->out->notes,
                    NOTE_NO_JOULES "%s. Share is the fraction of dynamic energy that is misbilled.",
                    self->meter
                        ? "the packages drew no more than when idle"
                        : "that needs readable RAPL, and a workload that switchmark starts");
    return true;
}

void cross_checks_finish(struct cross_checks *self, struct round_result *round)
{
    struct session *session = self->session;
    if (!session->scenario->workloads.count)
        return;

    struct workloads_time total = workloads_total_cpu(self->workloads);
    round->cross_check_ns = total.scored_ns;
    session->unscored_ns += total.background_ns;
    session->out->truth.cross_check = workloads_have_cgroups(self->workloads) ? "cgroup" : "wait4";
}
