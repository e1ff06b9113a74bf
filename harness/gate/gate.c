/* Runs the passes under the gate's policy, within the time limit. */
#include "gate/gate.h"

#include "analysis/causes.h"
#include "analysis/work.h"
#include "base/clock.h"
#include "base/text.h"
#include "gate/cost_evidence.h"
#include "gate/work_evidence.h"
#include "measure/agent_pass.h"
#include "measure/paired_pass.h"
#include "measure/passes.h"
#include "measure/work_pass.h"

#include <errno.h>
#include <sys/param.h>

#define LONG_LIVED_LOADS 4
/* For ending a workload, which gets half a second between SIGTERM and SIGKILL. */
#define STOPPING_NS (700 * MILLISECOND_NS)
/* What a timed gate keeps for counting work. */
#define COUNTING_NS (6 * SECOND_NS)

struct live_gate {
    struct session *session;
    struct policy *policy;
    enum verdict earlier; /* with which an earlier part has lost the gate, if one has */
    uint64_t deadline_ns; /* of this one */

    enum pass pass; /* that is being taken */
    uint64_t pass_began_ns;
    uint64_t pass_ends_ns;
    bool waits_for_age;
    void *counting;        /* the work pass's state */
    bool failed_once_aged; /* and not when fresh */
};

static uint64_t left_ns(uint64_t deadline_ns)
{
    return deadline_ns - MIN(clock_now_ns(), deadline_ns);
}

static check_list checks_now(struct pool *pool, const struct live_gate *gate)
{
    return policy_checks(pool, gate->policy, gate->session->run.result, gate->session->out);
}

static bool wants_pass(const struct live_gate *gate, enum pass pass)
{
    SCOPED_POOL(pool);
    return policy_wants_more(gate->policy, checks_now(pool, gate), pass, gate->earlier);
}

static bool wants_more(void *context)
{
    SCOPED_POOL(pool);
    struct live_gate *gate = context;
    if (gate->pass == PASS_ACCURACY)
        session_summarise(gate->session);
    gate->policy->left_ns[gate->pass] = (double)left_ns(gate->pass_ends_ns);
    gate->policy->spent[gate->pass] = (double)(clock_now_ns() - gate->pass_began_ns) /
                                      (double)(gate->pass_ends_ns - gate->pass_began_ns);

    check_list checks = checks_now(pool, gate);
    gate->waits_for_age = policy_waits_only_for_age(checks);
    return policy_wants_more(gate->policy, checks, gate->pass, gate->earlier);
}

static struct stopping until_judged(struct live_gate *gate, enum pass pass, size_t least_steps,
                                    uint64_t cutoff_ns)
{
    gate->pass = pass;
    gate->pass_began_ns = clock_now_ns();
    gate->pass_ends_ns = MAX(cutoff_ns, gate->pass_began_ns + 1);
    return (struct stopping){least_steps, wants_more, .cutoff_ns = cutoff_ns, .context = gate};
}

static bool check_reference_until(struct session *session, uint64_t cutoff_ns, struct error *err)
{
    clock_limit_waits(cutoff_ns);
    bool checked = accuracy_check_reference(session, err);
    clock_limit_waits(UINT64_MAX);
    return checked || err->code == ETIME;
}

/* Errors get a third of the time, or two for a round that has begun, if cost is still to come. */
static bool measure_errors(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    const struct scenario *scenario = gate->session->scenario;
    const bool *passes = scenario->passes;
    bool has_more =
        passes[PASS_COST] || passes[PASS_WORK] || passes[PASS_SLOWDOWN] || passes[PASS_MEASURES];
    uint64_t third_ns = has_more ? left_ns(deadline_ns) / 3 : 0;
    struct stopping stopping =
        until_judged(gate, PASS_ACCURACY, scenario->rounds, deadline_ns - third_ns);
    if (!check_reference_until(gate->session, stopping.cutoff_ns, err))
        return false;

    stopping.longest_ns = MAX(left_ns(deadline_ns - 2 * third_ns), 1);
    gate->pass_ends_ns = clock_now_ns() + stopping.longest_ns;
    return measure_loop(&accuracy_pass, gate->session, NULL, stopping, err);
}

/* Errors that are still undecided get the time that the other passes have left. */
static bool measure_more_errors(struct live_gate *gate, struct error *err)
{
    bool has_time = left_ns(gate->deadline_ns) > scenario_turns_ns(gate->session->scenario);
    if (!has_time || !wants_pass(gate, PASS_ACCURACY))
        return true;

    struct stopping stopping = until_judged(gate, PASS_ACCURACY, 1, gate->deadline_ns);
    gate->pass_began_ns = gate->session->opened_ns;
    return measure_loop(&accuracy_pass, gate->session, NULL, stopping, err);
}

static struct paired_options plan_pairing(struct pool *pool, const struct live_gate *gate,
                                          uint64_t time_ns)
{
    const struct scenario *scenario = gate->session->scenario;
    size_t *loads = NEW_ARRAY(pool, size_t, scenario->variants.count);
    struct paired_options options = {loads, MIN(scenario->interval_ns, time_ns / 8), false,
                                     &gate->waits_for_age};
    for (size_t i = 0; i < scenario->variants.count; i++)
        loads[i] = gate->policy->base && i < 2 ? LONG_LIVED_LOADS : 1;
    EACH(budget, scenario->budgets)
        options.alone_too = options.alone_too || figures[budget->figure].pass == PASS_COST;
    if (options.drain_period_ns < scenario->interval_ns)
        result_note(gate->session->run.pool, &gate->session->out->notes,
                    "To fit the time limit, the readers drained every %.2g s, and so cost more "
                    "than they would.",
                    (double)options.drain_period_ns / 1e9);
    return options;
}

static bool wants_long_block(void *context)
{
    SCOPED_POOL(pool);
    const struct live_gate *gate = context;
    return policy_wants_long_block(gate->session->out, checks_now(pool, gate));
}

static bool measure_cost(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    struct stopping stopping =
        until_judged(gate, PASS_COST, gate->session->scenario->blocks, deadline_ns);
    if (gate->policy->with_agents) {
        struct agent_pass_options options = {wants_long_block, gate};
        return measure_loop(&agent_pass, gate->session, &options, stopping, err);
    }
    struct paired_options options = plan_pairing(pool, gate, left_ns(deadline_ns));
    return measure_loop(&paired_pass, gate->session, &options, stopping, err);
}

/* Counts until the busiest program has run that often, or until then. */
static bool count_runs(struct live_gate *gate, double runs, uint64_t until_ns, struct error *err)
{
    for (double most = 0; most < runs && clock_now_ns() + 2 * WORK_BLOCK_NS < until_ns;) {
        if (!work_pass.step(gate->counting, err))
            return false;
        EACH(variant, gate->session->out->variants)
            most = fmax(most, work_most_runs(variant));
    }
    return true;
}

/* To explain a regression that took state to bring on, the counted loads must age too. */
static bool count_once_aged(struct live_gate *gate, struct error *err)
{
    double runs = 0;
    uint64_t half_ns = MIN(left_ns(gate->deadline_ns) / 2, COUNTING_NS);
    EACH(variant, gate->session->out->variants)
        runs = fmax(runs, mature_calls(variant) / 2);
    return count_runs(gate, runs, clock_now_ns() + half_ns, err) &&
           work_pass_restart(gate->counting, err) &&
           count_runs(gate, runs, clock_now_ns() + half_ns, err);
}

static void *begin_counting(struct pool *pool, struct session *session, void *options,
                            struct error *err)
{
    struct live_gate *gate = options;
    gate->counting = work_pass.begin(pool, session, NULL, err);
    return gate->counting ? gate : NULL;
}

static bool count_block(void *state, struct error *err)
{
    return work_pass.step(((struct live_gate *)state)->counting, err);
}

static bool end_counting(void *state, struct error *err)
{
    struct live_gate *gate = state;
    bool ages = gate->failed_once_aged && !gate->session->scenario->budgets.count &&
                left_ns(gate->deadline_ns);
    if (ages && !count_once_aged(gate, err))
        return false;
    return work_pass.end(gate->counting, err);
}

static bool has_failed_only_once_aged(const struct live_gate *gate)
{
    SCOPED_POOL(pool);
    check_list checks = checks_now(pool, gate);
    bool any = false;
    EACH(check, checks) {
        if (check->verdict != VERDICT_REGRESSION || check->pass != PASS_COST)
            continue;
        if (!check->long_lived)
            return false;
        any = true;
    }
    return any;
}

static bool measure_work(struct live_gate *gate, struct error *err)
{
    static const struct pass_ops counting = {begin_counting, count_block, end_counting, NULL};
    gate->failed_once_aged = has_failed_only_once_aged(gate);
    return measure_loop(&counting, gate->session, gate,
                        until_judged(gate, PASS_WORK, LEAST_WORK_BLOCKS, gate->deadline_ns), err);
}

/* `pass` is that of the slowdown, or of the measures. */
static bool measure_pace(struct live_gate *gate, enum pass pass, uint64_t deadline_ns,
                         struct error *err)
{
    size_t planned = 0;
    return measure_loop(pace_pass(gate->session->scenario, pass), gate->session, &planned,
                        until_judged(gate, pass, 1, deadline_ns), err);
}

/* Each gets an equal part of the time that is left when it begins. */
static bool take_timed_passes(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    static const enum pass order[] = {PASS_COST, PASS_SLOWDOWN, PASS_MEASURES};
    bool is_wanted[] = {gate->session->scenario->passes[PASS_COST], wants_pass(gate, PASS_SLOWDOWN),
                        wants_pass(gate, PASS_MEASURES)};
    uint64_t left = (uint64_t)is_wanted[0] + is_wanted[1] + is_wanted[2];
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (!is_wanted[i])
            continue;
        uint64_t until_ns = deadline_ns - left_ns(deadline_ns) / left * (left - 1);
        left--;
        if (!(order[i] == PASS_COST ? measure_cost(gate, until_ns, err)
                                    : measure_pace(gate, order[i], until_ns, err)))
            return false;
    }
    return true;
}

static bool measure(struct live_gate *gate, struct error *err)
{
    uint64_t deadline_ns = gate->deadline_ns;
    const bool *passes = gate->session->scenario->passes;
    uint64_t kept_ns = passes[PASS_WORK] ? MIN(COUNTING_NS, left_ns(deadline_ns) / 4) : 0;
    if (passes[PASS_ACCURACY] && !measure_errors(gate, deadline_ns, err))
        return false;
    if (!take_timed_passes(gate, deadline_ns - kept_ns, err))
        return false;
    if (passes[PASS_WORK] && !measure_work(gate, err))
        return false;
    return !passes[PASS_ACCURACY] || measure_more_errors(gate, err);
}

static bool can_accept(const struct session *session, const char *name)
{
    static const char *const words[] = {ACCEPT_TOTALS,      ACCEPT_IDLE,     ACCEPT_HOOKS,
                                        ACCEPT_TIMERS,      ACCEPT_WAKE_UPS, ACCEPT_MEMORY,
                                        ACCEPT_PROCESSES,   ACCEPT_MAPS,     ACCEPT_YOUNG,
                                        ACCEPT_MOVED_LINES, BILLS_CGROUP};
    EACH(variant, session->out->variants) {
        if (result_program(variant, name))
            return true;
        EACH(map, variant->maps)
            if (text_equal(map->name, name))
                return true;
    }
    EACH(spec, session->scenario->variants)
        if (text_list_has(spec->map_names, name))
            return true;
    return text_list_has((text_list){(const char **)words, COUNT_OF(words), 0}, name) ||
           text_list_has(session->out->metrics, name);
}

/* What can be told only once the counters are open and the variants have been tried. */
static bool check_session(const struct session *session, struct error *err)
{
    const struct scenario_result *out = session->out;
    EACH(variant, out->variants)
        if (!session->usable[variant - out->variants.items])
            return FAIL(err, "%s cannot run on this host (%s)", variant->name,
                        session->why_unusable.items[variant - out->variants.items]);
    return gate_check_budgets(session->run.pool, session->scenario, out, err);
}

static bool measure_part(struct run run, struct gate_part *part, enum verdict earlier,
                         uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    /* An agent that never becomes ready must not outlast the limit either. */
    clock_limit_waits(part->policy.with_agents ? deadline_ns : UINT64_MAX);
    struct live_gate gate = {.session = session_open(pool, run, &part->scenario, err),
                             .policy = &part->policy,
                             .earlier = earlier};
    clock_limit_waits(UINT64_MAX);
    if (!gate.session)
        return false;

    gate.deadline_ns = deadline_ns - MIN(STOPPING_NS, left_ns(deadline_ns) / 4);
    bool complete = check_session(gate.session, err) && measure(&gate, err);
    session_finish(gate.session, complete);
    if (!complete)
        return CONTEXT(err, "%s", part->scenario.name);

    /* Left in a workflow after the program has gone, it must not stop the gate. */
    EACH(name, part->policy.demands.accepted)
        if (!part->is_further_mode && !can_accept(gate.session, *name))
            WARN(gate.session, "--accept %s names no program, map or counter of this gate", *name);
    return session_checkpoint(gate.session, err);
}

/* A later scenario can settle a check of an earlier one, so all are made afresh. */
check_list gate_checks(struct run run, part_list parts)
{
    check_list all = {0};
    EACH(part, parts) {
        const struct scenario_result *measured = NULL;
        EACH(scenario, run.result->scenarios)
            if (text_equal(scenario->name, part->scenario.name))
                measured = scenario;
        if (!measured) {
            PUSH(run.pool, all, policy_skipped_mode(run.pool, &part->policy, part->scenario.name));
            continue;
        }

        check_list own = policy_checks(run.pool, &part->policy, run.result, measured);
        EACH(check, own)
            PUSH(run.pool, all, *check);
    }
    return all;
}

/* Each part gets an equal share of the time that is left. */
bool gate_measure(struct run run, part_list parts, uint64_t deadline_ns, check_list *checks,
                  struct error *err)
{
    enum verdict lost_with = VERDICT_NONE;
    for (size_t i = 0; i < parts.count; i++) {
        struct gate_part *part = &parts.items[i];
        part->policy.scenario_count = parts.count;
        part->policy.has_later_scenarios = i + 1 < parts.count;

        /* What can never be settled is said now, and not after every mode. */
        bool skips = part->is_further_mode && lost_with == VERDICT_INCONCLUSIVE;
        uint64_t ends_ns = clock_now_ns() + left_ns(deadline_ns) / (parts.count - i);
        if (!skips && !measure_part(run, part, lost_with, ends_ns, err))
            return false;

        *checks = gate_checks(run, (part_list){parts.items, i + 1, 0});
        lost_with = policy_is_lost(&part->policy, *checks) ? policy_verdict(*checks) : VERDICT_NONE;
    }
    return true;
}

void gate_conclude(struct pool *pool, struct result *result, part_list parts)
{
    struct gate *gate = &result->gate;
    const struct policy *policy = &parts.items->policy;
    gate->verdict = policy_verdict(gate->checks);
    gate->by = policy->demands.by_work ? "work" : "time";
    if (policy->demands.by_replay)
        gate->by = BY_REPLAY;
    gate->base = policy->base;
    gate->candidate = policy->candidate;
    gate->identical = true;
    EACH(part, parts)
        gate->identical = gate->identical && part->policy.identical;

    const struct check *check = causes_check_to_explain(gate);
    if (check && causes_pair_of(result, check).after->can.countable)
        gate->causes =
            causes_likeliest(pool, causes_pair_of(result, check), causes_program_of(check));
}
