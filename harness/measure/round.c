#include "measure/round.h"

#include "analysis/accuracy.h"
#include "base/clock.h"
#include "base/random.h"
#include "measure/cgroup_names.h"
#include "measure/cross_checks.h"
#include "measure/reference_check.h"
#include "measure/round_agents.h"
#include "measure/truth.h"
#include "observe/observer.h"
#include "result/fields.h"
#include "scenario/describe.h"

#include <string.h>
#include <unistd.h>

struct round {
    struct session *session;
    struct round_plan plan;
    struct charge_log *log;
    struct subject **subjects; /* NULL for those not attached, and for agents */
    struct round_agents *agents;
    bool *chosen; /* the plan's, less any agent that has failed */
    bool *lags;   /* for each variant */
    struct workloads *workloads;
    struct cross_checks *cross_checks;
    bool checks_reference;
    struct reference_check *reference_check;
    struct truth_reader *truth;
    struct observers *observers;
    size_t cgroups_seen;
    uint64_t began_ns;
    struct tally began;
};

static bool has_reference(const struct round *round)
{
    return round->plan.scores != SCORES_AGAINST_KERNEL &&
           describe_needs_reference(round->session->counted);
}

/* In a shuffled order, since each program sees the clock a little later than the one before. */
static bool attach_variants(struct pool *pool, struct round *round, struct error *err)
{
    struct session *session = round->session;
    size_t count = session->scenario->variants.count;
    size_t reference = has_reference(round) ? describe_reference(session->scenario) : SIZE_MAX;
    size_t *order = NEW_ARRAY(pool, size_t, count);
    random_permutation(&session->random, order, count);
    for (const size_t *i = order; i < order + count; i++) {
        if ((!round->chosen[*i] && *i != reference) || session->scenario->variants.items[*i].agent)
            continue;
        round->subjects[*i] = session_load(session, pool, *i, session->scenario->by_thread, err);
        if (!round->subjects[*i] || !subject_activate(round->subjects[*i], err))
            return false;
    }
    return true;
}

/* Pollers keep their own time, but for a last turn at the end of the round. */
static bool poll_all(struct round *round, struct error *err)
{
    for (size_t i = 0; i < round->session->scenario->variants.count; i++)
        if (round->subjects[i] && !subject_poll_now(round->subjects[i], err))
            return false;
    return true;
}

/* So that a replay can give its models the time that a live one took. */
static bool record_probes_cost(struct round *round, struct error *err)
{
    SCOPED_POOL(pool);
    struct event_sink *recorder = round->session->run.recorder;
    const spec_list *specs = &round->session->scenario->variants;
    EACH(spec, *specs) {
        struct subject *subject = round->subjects[spec - specs->items];
        struct usage usage;
        if (!recorder || !subject || !spec_is(spec, "probe"))
            continue;
        if (!subject_usage(subject, pool, &usage, err))
            return false;
        if (usage.on_switch.run_count)
            recorder->add_cost(recorder, usage.on_switch.run_time_ns / usage.on_switch.run_count);
    }
    return true;
}

static bool tend(void *context, struct error *err)
{
    struct round *round = context;
    if (!record_probes_cost(round, err) || !truth_tend(round->truth, err))
        return false;
    cgroup_names_update(round->session, round->workloads, round->log, &round->cgroups_seen);
    return round_agents_tend(round->agents, err) && observers_tend(round->observers, err);
}

/* Before the round begins, and after it has ended. */
static bool tend_outside(void *context, struct error *err)
{
    const struct round *round = context;
    return truth_tend(round->truth, err) && round_agents_tend(round->agents, err);
}

static struct wait_options waiting_outside(struct round *round, struct workloads *running)
{
    return (struct wait_options){running, round->subjects, round->session->scenario->variants.count,
                                 tend_outside, round};
}

/* The truth reader attaches last, so when it has seen a task end, every variant has. */
static bool open_truth(struct pool *pool, struct round *round, struct error *err)
{
    const struct session *session = round->session;
    struct truth_options options = {
        .membership = {.whole_system = session->scenario->whole_system,
                       .by_cgroup = session->scenario->cgroup_id != 0,
                       .harness = (uint32_t)getpid()},
        .cgroup_id = session->scenario->cgroup_id,
        .counters = &session->counters,
        .counted = session->counted,
        .history = round_agents_history(round->agents),
        .recorder = session->run.recorder,
    };
    for (size_t i = 0; i < session->scenario->workloads.count; i++) {
        bool is_scored = !session->scenario->workloads.items[i].is_background;
        PUSH(pool, options.membership.keepers,
             is_scored ? (uint32_t)workloads_keeper(round->workloads, i) : 0);
    }
    if (options.recorder &&
        !options.recorder->begin(options.recorder, session->run.result, session->out, err))
        return false;
    round->truth = truth_open(pool, round->log, &options, err);
    return round->truth != NULL;
}

/* A variant that has no switch program learns that a task has ended only when it is freed. */
static bool awaits_release(const struct round *round)
{
    const spec_list *specs = &round->session->scenario->variants;
    EACH(spec, *specs)
        if (round->subjects[spec - specs->items] && spec->totals == TOTALS_TASK_STORAGE &&
            !spec_has_switch_program(spec))
            return true;
    return false;
}

/*
 * Truth follows services from their birth, but their start-up is not scored. They wait, paused,
 * for the round to begin.
 */
static bool bring_services_up(struct round *round, struct error *err)
{
    struct wait_options waiting = waiting_outside(round, round->workloads);
    if (!workloads_have_services(round->workloads))
        return true;

    /* It must know the keepers before they fork. */
    if (!truth_snapshot(round->truth, err))
        return false;
    if (!session_bring_up(round->session, &waiting, err) || !workloads_pause(round->workloads, err))
        return false;
    return truth_catch_up(round->truth, awaits_release(round), err);
}

static bool set_up(struct pool *pool, struct round *round, struct error *err)
{
    struct session *session = round->session;
    const struct scenario *scenario = session->scenario;
    round->workloads = workloads_prepare(
        pool, scenario, scenario->duration_ns == DURATION_ONCE ? LIFE_ONCE : LIFE_REPEATED, err);
    round->cross_checks =
        round->workloads ? cross_checks_open(pool, session, round->workloads, err) : NULL;
    if (round->cross_checks && round->checks_reference &&
        !(round->reference_check = reference_check_open(pool, session, round->workloads, err)))
        return false;
    if (!round->cross_checks || !program_stats_enable(pool, err))
        return false;
    round->agents = round_agents_start(pool, session, round->chosen, round->log, err);
    if (!round->agents || !attach_variants(pool, round, err))
        return false;

    round->observers =
        observers_open(pool, scenario->observers, session->run.pool, &session->out->observers);
    if (!open_truth(pool, round, err) || !bring_services_up(round, err))
        return false;

    struct wait_options waiting = waiting_outside(round, NULL);
    round_agents_follow(round->agents, round->truth,
                        cgroup_names_top_id(session, round->workloads));
    if (!round_agents_await_start(round->agents, &waiting, err))
        return false;

    for (size_t i = 0; i < scenario->variants.count; i++)
        if (round->subjects[i] && !subject_reset(round->subjects[i], err))
            return false;
    if (round->reference_check)
        reference_check_start(round->reference_check);

    /* In the order of close_interval(), so that every window is as long as truth's. */
    cross_checks_start(round->cross_checks);
    if (!truth_begin(pool, round->truth, err))
        return false;
    round_agents_mark_edge(round->agents);
    return true;
}

/* The truth reader reads after the variants, so it knows every process that they name. */
static bool close_interval(struct round *round, uint64_t end_ns, struct error *err)
{
    SCOPED_POOL(pool);
    const struct session *session = round->session;
    size_t count = session->scenario->variants.count;
    charge_list *charges = NEW_ARRAY(pool, charge_list, count);
    double scales[COUNTER_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        if (round->subjects[i] && !subject_drain(round->subjects[i], pool, &charges[i], err))
            return false;
    cross_checks_interval(round->cross_checks, scales);
    if (!truth_snapshot(round->truth, err))
        return false;
    round_agents_mark_edge(round->agents);
    cgroup_names_update(session, round->workloads, round->log, &round->cgroups_seen);
    for (size_t i = 0; i < count; i++)
        describe_log_charges(round->log, session->scenario, session->counted, i, charges[i],
                             scales);
    charge_log_end_interval(round->log, (double)(end_ns - round->began_ns));
    if (session->run.recorder)
        session->run.recorder->end_interval(session->run.recorder, scales);
    return true;
}

static bool run_workloads(struct round *round, struct error *err)
{
    const struct scenario *scenario = round->session->scenario;
    bool once = scenario->duration_ns == DURATION_ONCE;
    struct wait_options waiting = {round->workloads, round->subjects, scenario->variants.count,
                                   tend, round};
    round->began_ns = clock_now_ns();
    uint64_t end_ns = round->began_ns + (once ? scenario->timeout_ns : scenario->duration_ns);
    if (!workloads_start(round->workloads, err) || !observers_start(round->observers, err))
        return false;
    for (uint64_t drain_ns = round->began_ns + scenario->interval_ns;;
         drain_ns += scenario->interval_ns) {
        /* The last interval stretches a little rather than leave a sliver after it. */
        bool last = drain_ns + scenario->interval_ns / 10 >= end_ns;
        if (!session_wait(round->session, &waiting, last ? end_ns : drain_ns, err))
            return false;
        if (last || workloads_ended(round->workloads))
            break;
        if (!close_interval(round, clock_now_ns(), err) || !round_agents_tend(round->agents, err) ||
            !observers_collect(round->observers, round->log, err))
            return false;
    }
    if (once && !workloads_ended(round->workloads))
        return FAIL(err, "the workload did not end within %gs; raise --timeout, or give --duration",
                    (double)scenario->timeout_ns / 1e9);
    return observers_finish(round->observers, round->log, err);
}

/*
 * The last drain is of a paused workload, whose processes all still live. So an exit that the
 * harness causes comes after all that is scored, and no variant can lose by it.
 */
static bool close_round(struct round *round, struct round_result *out, struct error *err)
{
    struct session *session = round->session;
    if (!workloads_pause(round->workloads, err))
        return false;
    uint64_t end_ns = clock_now_ns();
    struct tally within = tally_add_since(&session->in_rounds, round->began);
    out->wall_ns = within.wall_ns;
    out->harness_cpu_ns = within.harness_cpu_ns;

    if (!truth_catch_up(round->truth, awaits_release(round), err))
        return false;
    if (session->run.recorder && !truth_finish_recording(round->truth, err))
        return false;
    if (!poll_all(round, err) || !close_interval(round, end_ns, err))
        return false;

    if (round->reference_check)
        reference_check_finish(round->reference_check, session, round->log);
    truth_stop_logging(round->truth);
    if (!cross_checks_stop(round->cross_checks, out, err))
        return false;

    /* The round is over for truth and for every other variant, however long agents take. */
    struct wait_options waiting = waiting_outside(round, NULL);
    return round_agents_finish(round->agents, &waiting, round->lags, err);
}

/* The cross-check is of the workloads' whole lives, so truth follows them to their end. */
static bool end_workloads(struct round *round, struct round_result *out, struct error *err)
{
    if (!workloads_stop(round->workloads, err) || !truth_await_ends(round->truth, err))
        return false;
    cross_checks_finish(round->cross_checks, out);
    out->cross_check_ns -= truth_unlogged_ns(round->truth) + charge_log_tools_ns(round->log);
    return true;
}

static bool take_stock(struct round *round, struct error *err)
{
    struct session *session = round->session;
    for (size_t i = 0; i < session->scenario->variants.count; i++)
        if (round->subjects[i] && !session_retire(session, i, round->subjects[i], err))
            return false;

    if (truth_losses(round->truth) > 0)
        session->out->truth.lost_events = true;
    if (awaits_release(round) && truth_is_behind(round->truth))
        WARN(session, "the kernel did not report some tasks as freed, so variants with no switch "
                      "program miss their last time");
    if (has_reference(round) && !session->scenario->workloads.count)
        result_note(session->run.pool, &session->out->notes,
                    "Counters scored against exact have no second check here, and leave out each "
                    "slice that was still running at the end.");
    if (workloads_left_daemons(round->workloads))
        WARN(session, "the command left processes running, which were ended 5 s after it");
    if (truth_is_confined(round->truth))
        result_note(session->run.pool, &session->out->notes,
                    "Processes outside this PID namespace are left out of the background.");
    return true;
}

/* Everything in the kernel is let go before the charge log is scored. */
static bool observe_round(struct round *round, struct round_result *out, bool *by_cgroup,
                          struct error *err)
{
    SCOPED_POOL(pool);
    if (!set_up(pool, round, err))
        return false;
    round->began = tally_now();
    if (!run_workloads(round, err) || !close_round(round, out, err))
        return false;
    *by_cgroup = workloads_have_cgroups(round->workloads);
    return end_workloads(round, out, err) && take_stock(round, err);
}

static struct round new_round(struct pool *pool, struct session *session, struct round_plan plan)
{
    size_t count = session->scenario->variants.count;
    return (struct round){
        .session = session,
        .plan = plan,
        .chosen = memcpy(NEW_ARRAY(pool, bool, count), plan.chosen, count * sizeof(bool)),
        .lags = NEW_ARRAY(pool, bool, count),
        .log = charge_log_new(pool, count),
        .subjects = NEW_ARRAY(pool, struct subject *, count)};
}

bool round_check_reference(struct session *session, struct error *err)
{
    SCOPED_POOL(pool);
    struct round_plan plan = {NEW_ARRAY(pool, bool, session->scenario->variants.count), SCORES_ALL};
    struct round round = new_round(pool, session, plan);
    struct round_result unused;
    bool by_cgroup = false;
    round.checks_reference = true;
    return observe_round(&round, shape_blank(&round_shape, &unused), &by_cgroup, err);
}

static bool scores_metric(const struct round *round, size_t metric)
{
    const struct session *session = round->session;
    bool needs_exact = metric && session->counted.items[metric - 1].truth == TRUTH_EXACT;
    if (metric && !session->counted_in_rounds[metric - 1].running_ns)
        return false;
    return round->plan.scores == SCORES_ALL ||
           needs_exact == (round->plan.scores == SCORES_AGAINST_EXACT);
}

bool round_score(struct session *session, struct round_plan plan, struct error *err)
{
    SCOPED_POOL(pool);
    size_t count = session->scenario->variants.count;
    struct round round = new_round(pool, session, plan);
    struct round_result out;
    bool by_cgroup = false;
    shape_blank(&round_shape, &out);
    out.round = (int64_t)session->out->rounds.count;
    if (!observe_round(&round, &out, &by_cgroup, err))
        return false;
    if (!by_cgroup)
        result_note(session->run.pool, &session->out->notes,
                    "No error by cgroup: the workloads could not have cgroups of their own, which "
                    "takes a writable cgroup v2.");
    struct scoring *scorings =
        describe_scorings(pool, session->scenario, session->counted, round.chosen);
    for (size_t i = 0; i < count; i++)
        scorings[i].lags = round.lags[i];
    for (size_t metric = 0; metric <= session->counted.count; metric++)
        for (size_t i = 0; i < count && !scores_metric(&round, metric); i++)
            scorings[i].attributes[metric] = false;
    for (size_t i = 0; i < count; i++)
        if (session->out->variants.items[i].agent.split_only)
            charge_log_scale_to_truth(round.log, VARIANT_COLUMN(i));
    accuracy_score_round(session->run.pool, round.log, scorings, by_cgroup, &out, session->out);
    PUSH(session->run.pool, session->out->rounds, out);
    return true;
}
