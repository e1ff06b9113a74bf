#include "measure/warnings.h"

#include "host/access.h"
#include "host/sysfs.h"
#include "measure/conditions.h"

#include <stdlib.h>

#define FREQUENCY_LIMIT 0.02

void warn_before(struct session *session)
{
    struct result *result = session->run.result;
    EACH(reason, session->counters.missing)
        WARN(session, "counter left out: %s", *reason);
    if (session->counters.open.count && kernel_lacks_read_value())
        result_note(session->run.pool, &result->warnings,
                    "this kernel lacks bpf_perf_event_read_value, which Kepler needs; the built-in "
                    "variants use bpf_perf_event_read");
    if (getenv(SYSFS_OVERRIDE))
        result_note(session->run.pool, &result->warnings,
                    SYSFS_OVERRIDE
                    " is set, so energy and frequency are supplied inputs, not this host's");
    if ((session->scenario->passes[PASS_SLOWDOWN] || session->scenario->passes[PASS_MEASURES]) &&
        program_stats_forced())
        WARN(session,
             "kernel.bpf_stats_enabled is on, so the slowdown includes the cost of the statistics");
}

static void warn_about_truth(struct session *session)
{
    SCOPED_POOL(pool);
    cpu_list tickless = cpus_tickless(pool);
    if (tickless.count)
        WARN(session,
             "nohz_full is on for CPUs %s, where truth for a running task is up to a second late; "
             "that adds to errors by interval%s",
             cpus_format(pool, tickless),
             session->scenario->workloads.count ? "" : ", and to all errors in a short round");
}

static void warn_about_machine(struct session *session)
{
    const struct scenario_result *out = session->out;
    const struct tally *rounds = &session->in_rounds;
    double others_ns = conditions_others_ns(session);
    if (others_ns > out->truth.cpu_ns && others_ns > 0.05 * rounds->wall_ns)
        WARN(session,
             "the workload accounts for only %.0f%% of the machine's busy time; if it hands its "
             "work to a daemon, as docker run does, use --cgroup",
             100 * out->truth.cpu_ns / (out->truth.cpu_ns + others_ns));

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

static void warn_about_agent(struct session *session, const struct variant_result *variant)
{
    if (result_score(variant, result_main_scope(variant), TIME_METRIC, SCORE_MISSED).value == 1)
        WARN(session,
             "%s billed nothing to the workload; check its \"label\", \"key\" and \"settle\"",
             variant->name);
}

static void warn_about_variant(struct session *session, const struct variant_result *variant)
{
    if (variant->agent.name)
        warn_about_agent(session, variant);
    EACH(program, variant->programs)
        if (program->not_counted)
            WARN(session, "the work of %s in %s was not counted: %s", program->name, variant->name,
                 program->not_counted);
}

void warn_after(struct session *session)
{
    if (session->out->rounds.count)
        warn_about_truth(session);
    warn_about_machine(session);
    EACH(variant, session->out->variants)
        warn_about_variant(session, variant);
}
