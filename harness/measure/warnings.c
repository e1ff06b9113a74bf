#include "measure/warnings.h"

#include "analysis/cost.h"
#include "analysis/tolerance.h"
#include "analysis/work.h"
#include "base/text.h"
#include "host/access.h"
#include "host/sysfs.h"

#include <stdlib.h>

/* A counter that is read at switches misses a little at the edges. */
#define COARSE_TOLERANCE 0.05
#define BACKGROUND_LIMIT 0.10
#define STOLEN_LIMIT 0.01
#define BPF_TIME_LIMIT 0.05
#define FREQUENCY_LIMIT 0.02

void warn_before(struct session *session)
{
    SCOPED_POOL(pool);
    struct result *result = session->run.result;
    text_list others = programs_on_switch(pool);
    if (others.count)
        WARN(session, "another program is attached to sched_switch, and slows every switch: %s",
             text_join(pool, others, ", "));
    EACH(reason, session->counters.missing)
        WARN(session, "counter left out: %s", *reason);
    if (session->counters.open.count && kernel_lacks_read_value())
        result_note(session->run.pool, &result->warnings,
                    "this kernel lacks bpf_perf_event_read_value, which Kepler needs; the built-in "
                    "variants use bpf_perf_event_read");
    if (result_is_emulated(result))
        result_note(session->run.pool, &result->warnings,
                    "this machine is emulated, so every cost figure is meaningless");
    if (getenv(SYSFS_OVERRIDE))
        result_note(session->run.pool, &result->warnings,
                    SYSFS_OVERRIDE
                    " is set, so energy and frequency are supplied inputs, not this host's");
    if (session->scenario->passes[PASS_SLOWDOWN] && program_stats_forced())
        WARN(session,
             "kernel.bpf_stats_enabled is on, so the slowdown includes the cost of the statistics");
}

static void warn_about_truth(struct session *session)
{
    const struct truth *truth = &session->out->truth;
    SCOPED_POOL(pool);
    cpu_list tickless = cpus_tickless(pool);
    if (tickless.count)
        WARN(session,
             "nohz_full is on for CPUs %s, where truth for a running task is up to a second late; "
             "that adds to errors by interval%s",
             cpus_format(pool, tickless),
             session->scenario->workloads.count ? "" : ", and to all errors in a short round");
    if (!truth_agrees(
            (struct truth_comparison){.truth_ns = truth->cpu_ns,
                                      .cross_check_ns = truth->cross_check_ns,
                                      .rounds = (double)session->out->rounds.count,
                                      .is_running_at_edges = !session->scenario->workloads.count,
                                      .is_whole_system = session->scenario->whole_system,
                                      .cpus = session->out->cpus,
                                      .tickless_cpus = (double)tickless.count,
                                      .interrupt_ns = session->in_rounds.machine.interrupt_ns})) {
        session->out->truth.suspect = true;
        WARN(session, "truth (%.4g s) disagrees with its cross-check from %s (%.4g s)",
             truth->cpu_ns / 1e9, truth->cross_check, truth->cross_check_ns / 1e9);
    }
    if (truth->cpu_ns == 0)
        WARN(session, "the workload used no CPU time, so no error can be measured");
    if (session->out->lost_switches > 0)
        WARN(session,
             "lost switches: %.0f (%.2g%%) never reached the tracepoint, so even a probe of every "
             "switch misses time",
             session->out->lost_switches,
             100 * session->out->lost_switches / session->in_rounds.machine.switches);
    size_t scored = 0;
    EACH(variant, session->out->variants)
        scored += result_is_scored(variant);
    /* A gate's two sides are meant to see the same switches. */
    if (!session->scenario->isolate && !session->run.result->gate.verdict && scored > 1 &&
        session->bpf_time_ns > BPF_TIME_LIMIT * truth->cpu_ns &&
        truth->cpu_ns > truth->background_ns)
        WARN(session,
             "side by side, the variants took %.0f%% of the workload's CPU time and lengthened "
             "each other's slices; --isolate scores each alone",
             100 * session->bpf_time_ns / truth->cpu_ns);
}

static void warn_about_machine(struct session *session)
{
    SCOPED_POOL(pool);
    const struct scenario_result *out = session->out;
    const struct tally *rounds = &session->in_rounds;
    /* The machine's busy time also has what a PID namespace hides from the truth reader. */
    double others_ns = fmax(out->truth.background_ns, rounds->machine.busy_ns - out->truth.cpu_ns);
    double background =
        fmax(others_ns / rounds->wall_ns, session->foreign_ns / session->foreign_wall_ns) /
        out->cpus;
    double stolen = (session->in_slots.machine.stolen_ns + rounds->machine.stolen_ns) /
                    (session->in_slots.wall_ns + rounds->wall_ns) / out->cpus;
    const char *online = cpus_format(pool, cpus_online(pool));
    if (background > BACKGROUND_LIMIT)
        WARN(session, "background load: other processes used %.0f%% of the machine",
             100 * background);
    if (others_ns > out->truth.cpu_ns && others_ns > 0.05 * rounds->wall_ns)
        WARN(session,
             "the workload accounts for only %.0f%% of the machine's busy time; if it hands its "
             "work to a daemon, as docker run does, use --cgroup",
             100 * out->truth.cpu_ns / (out->truth.cpu_ns + others_ns));
    if (stolen > STOLEN_LIMIT)
        WARN(session, "stolen time: the hypervisor took %.1f%% of the machine", 100 * stolen);
    if (!text_equal(online, session->online))
        WARN(session,
             "the online CPUs changed from %s to %s during the run; counters and CPU fractions are "
             "suspect",
             session->online, online);

    double slowest_khz = INFINITY;
    double fastest_khz = 0;
    EACH(khz, out->observers.frequency.round_khz) {
        slowest_khz = fmin(slowest_khz, *khz);
        fastest_khz = fmax(fastest_khz, *khz);
    }
    if (fastest_khz > slowest_khz * (1 + FREQUENCY_LIMIT))
        WARN(session, "the CPU frequency moved between rounds, from %.0f to %.0f MHz",
             slowest_khz / 1e3, fastest_khz / 1e3);
}

/* One scale serves all CPUs, which is right only if they were multiplexed alike. */
static void warn_if_uneven(struct session *session, const struct counter *counter)
{
    double least = INFINITY;
    double most = 0;
    EACH(open, counter->fds) {
        struct reading reading = counter_read_fd(open->fd);
        least = fmin(least, (double)reading.running_ns / (double)reading.enabled_ns);
        most = fmax(most, (double)reading.running_ns / (double)reading.enabled_ns);
    }
    if (least < most * (1 - COARSE_TOLERANCE))
        WARN(session,
             "%s ran %.0f%% of the time on one CPU and %.0f%% on another, so its split among "
             "processes is suspect",
             counter->event.name, 100 * least, 100 * most);
}

static void warn_about_counters(struct session *session)
{
    EACH(counter, session->counters.open)
        warn_if_uneven(session, counter);
    EACH(counter, session->out->counter_details) {
        if (counter->running_fraction == 0)
            WARN(session, "%s never ran, as other events held the PMU", counter->name);
        else if (counter->running_fraction < 0.99)
            WARN(session, "%s was multiplexed: it ran %.0f%% of the time, and is scaled up",
                 counter->name, 100 * counter->running_fraction);
        if (fabs(counter->exact_total - counter->inherited_total) >
            COARSE_TOLERANCE * counter->inherited_total)
            WARN(session,
                 "for %s, exact (%.4g) disagrees with a counter that the workload inherited (%.4g)",
                 counter->name, counter->exact_total, counter->inherited_total);
    }
}

/* In Kepler's design, CPUs race to enter one process and to delete the idle task's start. */
static bool is_expected(const struct failure *failure)
{
    return text_equal(failure->cause, "EEXIST") || text_equal(failure->operation, "map delete");
}

static void warn_about_program(struct session *session, const struct variant_result *variant,
                               const struct program_result *program)
{
    SCOPED_POOL(pool);
    if (text_equal(program->role, ROLE_UNUSABLE))
        WARN(session, "%s's cost leaves out %s: %s", variant->name, program->name, program->reason);
    if (program->not_counted)
        WARN(session, "the work of %s in %s was not counted: %s", program->name, variant->name,
             program->not_counted);
    /* Our own variants need nothing of a loader. */
    if (variant->sha256 && work_missed_main_path(program, NULL))
        WARN(session,
             "the main path of %s in %s never ran (%s), so this is not its real "
             "cost; " MAIN_PATH_REMEDY,
             program->name, variant->name, work_unreached_lines(pool, program, NULL));
}

static void warn_about_agent(struct session *session, const struct variant_result *variant)
{
    SCOPED_POOL(pool);
    const struct variant_spec *spec =
        &session->scenario->variants.items[variant - session->out->variants.items];
    if (variant->agent.other_programs.count)
        WARN(
            session,
            "%s's cost is a lower bound: %s appeared while it ran, but none of its processes holds "
            "them; if a daemon runs it, give its \"pid\" or \"cgroup\"",
            variant->name, text_join(pool, variant->agent.other_programs, ", "));
    if (result_score(variant, result_main_scope(variant), TIME_METRIC, SCORE_MISSED).value == 1)
        WARN(session,
             "%s billed nothing to the workload; check its \"label\", \"key\" and \"settle\"",
             variant->name);
    if (variant->agent.by_cgroup && result_is_scored(variant) &&
        session->scenario->workloads.count == 1)
        WARN(session,
             "%s is scored by cgroup, and one workload is one cgroup, so its share says little",
             variant->name);
    if (spec_settle_ns(spec) && result_is_scored(variant) && !session->scenario->workloads.count)
        WARN(session,
             "%s's figures lag, and this work cannot be paused, so its rounds are up to %g s off "
             "truth's; make them long beside that",
             variant->name, (double)spec_settle_ns(spec) / 1e9);
}

static void warn_about_variant(struct session *session, const struct variant_result *variant)
{
    SCOPED_POOL(pool);
    slot_list slots = cost_slots(pool, session->out->slots, variant->name);
    size_t short_slots = cost_short_slots(slots);
    if (cost_overflows(slots) && variant->agent.name)
        WARN(session,
             "%s takes longer to scrape than the interval, so its cost is a lower bound; raise "
             "--interval",
             variant->name);
    else if (cost_overflows(slots))
        WARN(session,
             "%s fills its buffers faster than they can be read, so its cost is a lower bound; "
             "\"maps\" can make a ring larger",
             variant->name);
    if (variant->agent.name)
        warn_about_agent(session, variant);
    EACH(program, variant->programs)
        warn_about_program(session, variant, program);
    if (short_slots)
        WARN(session,
             "too few calls: %zu of %s's slots ended before it had taken enough samples; "
             "use a busier workload or a longer --slot",
             short_slots, variant->name);
    if (variant->cost.recursion_misses > 0)
        WARN(session, "recursion misses: the kernel skipped %.0f calls of %s",
             variant->cost.recursion_misses, variant->name);
    EACH(failure, variant->failures)
        if (!is_expected(failure))
            WARN(session, "map or helper errors in %s: %s failed %.0f times (%s)", variant->name,
                 failure->operation, failure->count, failure->cause);
}

void warn_after(struct session *session)
{
    if (session->out->rounds.count)
        warn_about_truth(session);
    warn_about_machine(session);
    warn_about_counters(session);
    EACH(variant, session->out->variants)
        warn_about_variant(session, variant);
}
