#include "measure/conditions.h"

#include "analysis/tolerance.h"
#include "base/text.h"
#include "host/procfs.h"

#define MOST_UNEVEN 0.05

struct conditions conditions_before(struct pool *pool)
{
    return (struct conditions){.has_pmu = counters_have_pmu(),
                               .background_fraction = NAN,
                               .stolen_fraction = NAN,
                               .other_programs = programs_on_switch(pool)};
}

static void check_truth(struct session *session)
{
    SCOPED_POOL(pool);
    struct scenario_result *out = session->out;
    struct truth *truth = &out->truth;
    truth->disagrees =
        out->rounds.count && !truth_agrees((struct truth_comparison){
                                 .truth_ns = truth->cpu_ns,
                                 .cross_check_ns = truth->cross_check_ns,
                                 .rounds = (double)out->rounds.count,
                                 .is_running_at_edges = !session->scenario->workloads.count,
                                 .is_whole_system = session->scenario->whole_system,
                                 .cpus = out->cpus,
                                 .tickless_cpus = (double)cpus_tickless(pool).count,
                                 .interrupt_ns = session->in_rounds.machine.interrupt_ns});

    truth->suspect = truth->lost_events || truth->disagrees;
    EACH(counter, out->counter_details)
        if (!reference_is_plausible(counter->exact_total, counter->inherited_total))
            truth->suspect = true;
}

/* One scale serves all CPUs, which is right only if they were multiplexed alike. */
static bool is_uneven(const struct counter *counter)
{
    double least = INFINITY;
    double most = 0;
    EACH(open, counter->fds) {
        struct reading reading = counter_read_fd(open->fd);
        least = fmin(least, (double)reading.running_ns / (double)reading.enabled_ns);
        most = fmax(most, (double)reading.running_ns / (double)reading.enabled_ns);
    }
    return least < most * (1 - MOST_UNEVEN);
}

double conditions_others_ns(const struct session *session)
{
    const struct truth *truth = &session->out->truth;
    double background_ns = truth->background_ns;

    /*
     * The machine's busy time has what a PID namespace hides from the truth reader. But it is
     * sampled at the tick, and reads high for a task that wakes in step with that.
     */
    if (procfs_is_confined())
        background_ns = fmax(background_ns, session->in_rounds.machine.busy_ns - truth->cpu_ns);
    return background_ns - session->unscored_ns;
}

void conditions_update(struct session *session)
{
    SCOPED_POOL(pool);
    struct scenario_result *out = session->out;
    const struct tally *rounds = &session->in_rounds;
    const struct tally *slots = &session->in_slots;
    double others_cpus = fmax(conditions_others_ns(session) / rounds->wall_ns,
                              session->foreign_ns / session->foreign_wall_ns);
    double stolen_cpus =
        (slots->machine.stolen_ns + rounds->machine.stolen_ns) / (slots->wall_ns + rounds->wall_ns);
    out->conditions.background_fraction = others_cpus < 0 ? 0 : others_cpus / out->cpus;
    out->conditions.stolen_fraction = stolen_cpus / out->cpus;
    if (!text_equal(cpus_format(pool, cpus_online(pool)), session->online))
        out->conditions.cpus_changed = true;

    for (size_t i = 0; i < session->counted.count; i++)
        out->counter_details.items[i].uneven = is_uneven(&session->counters.open.items[i]);
    check_truth(session);
}
