/* The accuracy pass: variants on the same switches, drained as by an exporter, against truth. */
#include "measure/passes.h"

#include "analysis/accuracy.h"
#include "analysis/tolerance.h"
#include "base/clock.h"
#include "base/random.h"
#include "measure/cgroup_names.h"
#include "measure/cross_checks.h"
#include "measure/reference_check.h"
#include "measure/truth.h"
#include "observe/observer.h"
#include "result/fields.h"
#include "scenario/describe.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* While an agent's last figures come in. It may drop a process's series soon after. */
#define SETTLING_SCRAPE_NS SECOND_NS

/* Of the round that checks `exact`, unless the workloads run to their end. */
#define LONGEST_CHECK_NS SECOND_NS

struct round {
    struct session *session;
    const bool *chosen; /* for each variant: whether this round scores it */
    struct charge_log *log;
    struct subject **subjects; /* NULL for those not attached */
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

/* In a shuffled order, since each program sees the clock a little later than the one before. */
static bool attach_variants(struct pool *pool, struct round *round, struct error *err)
{
    struct session *session = round->session;
    size_t count = session->scenario->variants.count;
    size_t reference = describe_needs_reference(session->counted)
                           ? describe_reference(session->scenario)
                           : SIZE_MAX;
    size_t *order = NEW_ARRAY(pool, size_t, count);
    random_permutation(&session->random, order, count);
    for (const size_t *i = order; i < order + count; i++) {
        if (!round->chosen[*i] && *i != reference)
            continue;
        round->subjects[*i] = session_load(session, pool, *i, session->scenario->by_thread, err);
        if (!round->subjects[*i] || !subject_activate(round->subjects[*i], err))
            return false;
    }
    return true;
}

/* A scrape takes long, so agents go before the subjects that are read in an instant. */
static bool scrape_agents(struct round *round, struct error *err)
{
    const spec_list *specs = &round->session->scenario->variants;
    EACH(spec, *specs) {
        struct subject *subject = round->subjects[spec - specs->items];
        if (subject && spec->agent && !subject_poll_now(subject, err))
            return false;
    }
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
    return observers_tend(round->observers, err);
}

static bool tend_truth(void *context, struct error *err)
{
    const struct round *round = context;
    return !round->truth || truth_tend(round->truth, err);
}

/*
 * With no workload running, figures that lag catch up, so both ends of a round are the same for
 * the agent as for truth. Work that the harness did not start never pauses.
 */
static bool let_agents_settle(struct round *round, struct error *err)
{
    const struct scenario *scenario = round->session->scenario;
    struct wait_options waiting = {NULL, round->subjects, scenario->variants.count, tend_truth,
                                   round};
    uint64_t settle_ns = 0;
    for (size_t i = 0; scenario->workloads.count && i < scenario->variants.count; i++)
        if (round->subjects[i])
            settle_ns = MAX(settle_ns, spec_settle_ns(&scenario->variants.items[i]));
    for (uint64_t end_ns = clock_now_ns() + settle_ns; clock_now_ns() < end_ns;)
        if (!scrape_agents(round, err) ||
            !session_wait(round->session, &waiting,
                          MIN(end_ns, clock_now_ns() + SETTLING_SCRAPE_NS), err))
            return false;
    return true;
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
        .recorder = session->run.recorder,
    };
    for (size_t i = 0; i < session->scenario->workloads.count; i++)
        PUSH(pool, options.membership.keepers, (uint32_t)workloads_keeper(round->workloads, i));
    if (options.recorder &&
        !options.recorder->begin(options.recorder, session->run.result, session->out, err))
        return false;
    round->truth = truth_open(pool, round->log, &options, err);
    return round->truth != NULL;
}

static bool set_up(struct pool *pool, struct round *round, struct error *err)
{
    struct session *session = round->session;
    const struct scenario *scenario = session->scenario;
    round->workloads =
        workloads_prepare(pool, scenario, scenario->duration_ns != DURATION_ONCE, err);
    round->cross_checks =
        round->workloads ? cross_checks_open(pool, session, round->workloads, err) : NULL;
    if (round->cross_checks && round->checks_reference &&
        !(round->reference_check = reference_check_open(pool, session, round->workloads, err)))
        return false;
    if (!round->cross_checks || !program_stats_enable(pool, err) ||
        !attach_variants(pool, round, err) || !let_agents_settle(round, err))
        return false;
    round->observers =
        observers_open(pool, scenario->observers, session->run.pool, &session->out->observers);
    if (!open_truth(pool, round, err) || !scrape_agents(round, err))
        return false;
    for (size_t i = 0; i < scenario->variants.count; i++)
        if (round->subjects[i] && !subject_reset(round->subjects[i], err))
            return false;
    /* In the order of close_interval(), so that every window is as long as truth's. */
    cross_checks_start(round->cross_checks);
    return truth_begin(pool, round->truth, err);
}

/* The truth reader reads after the variants, so it knows every process that they name. */
static bool close_interval(struct round *round, uint64_t end_ns, struct error *err)
{
    SCOPED_POOL(pool);
    const struct session *session = round->session;
    size_t count = session->scenario->variants.count;
    charge_list *charges = NEW_ARRAY(pool, charge_list, count);
    double scales[COUNTER_MAX] = {0};
    if (!scrape_agents(round, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (round->subjects[i] && !subject_drain(round->subjects[i], pool, &charges[i], err))
            return false;
    cross_checks_interval(round->cross_checks, scales);
    if (!truth_snapshot(round->truth, err))
        return false;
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
        if (!close_interval(round, clock_now_ns(), err) ||
            !observers_collect(round->observers, round->log, err))
            return false;
    }
    if (once && !workloads_ended(round->workloads))
        return FAIL(err, "the workload did not end within %gs; raise --timeout, or give --duration",
                    (double)scenario->timeout_ns / 1e9);
    return observers_finish(round->observers, round->log, err);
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

/* The round ends with its workloads; the wait for the kernel to free them is no part of it. */
static bool wind_down(struct round *round, struct round_result *out, struct error *err)
{
    /* A poller must not be blamed for processes that the harness ends. */
    for (size_t i = 0; i < round->session->scenario->variants.count; i++)
        if (round->subjects[i] && !subject_poll_now(round->subjects[i], err))
            return false;
    if (!workloads_stop(round->workloads, err))
        return false;
    uint64_t end_ns = clock_now_ns();
    struct tally part = tally_add_since(&round->session->in_rounds, round->began);
    out->wall_ns = part.wall_ns;
    out->harness_cpu_ns = part.harness_cpu_ns;
    return truth_settle(round->truth, awaits_release(round), err) &&
           let_agents_settle(round, err) &&
           (!round->session->run.recorder || truth_finish_recording(round->truth, err)) &&
           close_interval(round, end_ns, err);
}

static bool take_stock(struct round *round, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = round->session;
    for (size_t i = 0; i < session->scenario->variants.count; i++) {
        struct usage usage;
        if (!round->subjects[i])
            continue;
        if (!subject_usage(round->subjects[i], pool, &usage, err) ||
            !session_retire(session, i, round->subjects[i], err))
            return false;
        session->bpf_time_ns += (double)(usage.on_switch.run_time_ns + usage.other_time_ns);
    }
    if (truth_losses(round->truth) > 0) {
        session->out->truth.suspect = true;
        WARN(session, "the truth reader lost task events, so truth is too low");
    }
    if (awaits_release(round) && truth_unfreed(round->truth))
        WARN(session, "the kernel did not report some tasks as freed, so variants with no switch "
                      "program miss their last time");
    if (describe_needs_reference(session->counted) && session->scenario->isolate)
        result_note(session->run.pool, &session->out->notes,
                    "exact stayed attached in every round, as the truth for the counters.");
    if (describe_needs_reference(session->counted) && !session->scenario->workloads.count)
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
    if (!run_workloads(round, err) || !wind_down(round, out, err))
        return false;
    *by_cgroup = workloads_have_cgroups(round->workloads);
    if (round->reference_check)
        reference_check_finish(round->reference_check, round->session, round->log);
    return cross_checks_finish(round->cross_checks, out, err) && take_stock(round, err);
}

static bool has_reference_check(const struct session *session)
{
    return session->scenario->passes[PASS_ACCURACY] && session->scenario->workloads.count &&
           describe_needs_reference(session->counted);
}

uint64_t accuracy_check_expected_ns(const struct session *session)
{
    return has_reference_check(session) ? MIN(session->scenario->duration_ns, LONGEST_CHECK_NS) : 0;
}

/* It runs in a copy of the session, so that nothing of it but the check and warnings is kept. */
bool accuracy_check_reference(struct session *session, struct error *err)
{
    if (!has_reference_check(session))
        return true;
    SCOPED_POOL(pool);
    struct scenario scenario = *session->scenario;
    struct session copy = *session;
    struct result scratch = {0};
    struct round_result unused;
    bool by_cgroup = false;
    memset(scenario.observers, 0, sizeof scenario.observers);
    if (scenario.duration_ns != DURATION_ONCE)
        scenario.duration_ns = accuracy_check_expected_ns(session);
    copy.scenario = &scenario;
    copy.run.recorder = NULL;
    copy.out = describe_scenario(session->run.pool, &scratch, &scenario, session->counters.set,
                                 session->counted);
    copy.out->counter_details = session->out->counter_details;
    struct round round = {.session = &copy,
                          .checks_reference = true,
                          .chosen = NEW_ARRAY(pool, bool, scenario.variants.count),
                          .log = charge_log_new(pool, scenario.variants.count),
                          .subjects = NEW_ARRAY(pool, struct subject *, scenario.variants.count)};
    session_step(session, "checking exact, round", 1, 1, scenario.duration_ns);
    bool checked = observe_round(&round, shape_blank(&round_shape, &unused), &by_cgroup, err);
    session->idle_watts = copy.idle_watts;
    if (!checked && (interrupt_requested() || err->code == ETIME))
        return false;
    /* Some commands, such as git clone, work only once. */
    if (!checked)
        WARN(session, "exact is unchecked, since the round that checks it failed: %s",
             err->message);
    EACH(counter, session->out->counter_details)
        if (!reference_is_plausible(counter->exact_total, counter->inherited_total))
            session->out->truth.suspect = true;
    return true;
}

static bool score_round(struct session *session, const bool *chosen, struct error *err)
{
    SCOPED_POOL(pool);
    size_t count = session->scenario->variants.count;
    struct round round = {.session = session,
                          .chosen = chosen,
                          .log = charge_log_new(pool, count),
                          .subjects = NEW_ARRAY(pool, struct subject *, count)};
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
    struct scoring *scorings = describe_scorings(pool, session->scenario, session->counted, chosen);
    for (size_t counter = 0; counter < session->counted.count; counter++)
        for (size_t i = 0; i < count && !session->counted_in_rounds[counter].running_ns; i++)
            scorings[i].attributes[1 + counter] = false;
    for (size_t i = 0; i < count; i++)
        if (session->out->variants.items[i].agent.split_only)
            charge_log_scale_to_truth(round.log, VARIANT_COLUMN(i));
    accuracy_score_round(session->run.pool, round.log, scorings, by_cgroup, &out, session->out);
    PUSH(session->run.pool, session->out->rounds, out);
    return true;
}

struct rounds {
    struct session *session;
    size_t done;
};

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)options, (void)err;
    struct rounds *self = NEW(pool, struct rounds);
    self->session = session;
    return self;
}

static bool take_round(void *state, struct error *err)
{
    SCOPED_POOL(pool);
    struct rounds *self = state;
    struct session *session = self->session;
    const struct scenario *scenario = session->scenario;
    size_t count = scenario->variants.count;
    bool *scored = NEW_ARRAY(pool, bool, count);
    size_t scored_count = 0;
    for (size_t i = 0; i < count; i++) {
        scored[i] = session->usable[i] && scenario->variants.items[i].totals != TOTALS_NONE;
        scored_count += scored[i];
    }
    bool isolate = scenario->isolate && scored_count > 1;
    session_step(session, "accuracy round", ++self->done, 0,
                 scenario->duration_ns * (isolate ? scored_count : 1));
    if (!isolate)
        return score_round(session, scored, err);

    size_t *order = NEW_ARRAY(pool, size_t, count);
    random_permutation(&session->random, order, count);
    for (const size_t *i = order; i < order + count; i++) {
        bool *alone = NEW_ARRAY(pool, bool, count);
        alone[*i] = true;
        if (scored[*i] && !score_round(session, alone, err))
            return false;
    }
    return true;
}

const struct pass_ops accuracy_pass = {begin, take_round, NULL};
