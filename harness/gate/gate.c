/* Runs the gate's loop on live passes, within the time limit. */
#include "gate/gate.h"

#include "analysis/causes.h"
#include "analysis/work.h"
#include "base/clock.h"
#include "base/text.h"
#include "gate/cost_evidence.h"
#include "gate/loop.h"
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
#define COUNTING_NS (4 * SECOND_NS)

struct live_gate {
    struct session *session;
    struct policy policy;
    struct paired_pass *paired;
    struct blocks *with_agents;
    struct work_pass *counting;
    bool failed;
    bool failed_once_aged;
};

static uint64_t now_ns(void *context)
{
    (void)context;
    return clock_now_ns();
}

static uint64_t left_ns(uint64_t deadline_ns)
{
    return deadline_ns - MIN(clock_now_ns(), deadline_ns);
}

static bool take_round(void *context, struct error *err)
{
    struct live_gate *gate = context;
    return accuracy_round(gate->session, gate->session->out->rounds.count, 0, err);
}

static bool take_block(void *context, struct error *err)
{
    return paired_pass_block(((struct live_gate *)context)->paired, err);
}

/* The time limit cuts a round or block short like any failure, but what came before still counts.
 */
static bool unless_out_of_time(bool done, const struct error *err)
{
    clock_limit_waits(UINT64_MAX);
    return done || err->code == ETIME;
}

/* Errors get a third of the time, or two for a round that has begun, if cost is still to come. */
static bool measure_errors(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    const struct scenario *scenario = gate->session->scenario;
    struct sampler sampler = {take_round, now_ns, gate, scenario->rounds};
    uint64_t third_ns =
        scenario->passes[PASS_COST] || scenario->passes[PASS_WORK] ? left_ns(deadline_ns) / 3 : 0;
    clock_limit_waits(deadline_ns - third_ns);
    return unless_out_of_time(accuracy_check_reference(gate->session, err) &&
                                  gate_loop(&gate->policy, gate->session->out, PASS_ACCURACY,
                                            &sampler, deadline_ns - 2 * third_ns, gate->failed,
                                            err),
                              err);
}

static struct paired_options plan_pairing(struct pool *pool, const struct live_gate *gate,
                                          uint64_t time_ns)
{
    const struct scenario *scenario = gate->session->scenario;
    size_t *loads = NEW_ARRAY(pool, size_t, scenario->variants.count);
    struct paired_options options = {loads, MIN(scenario->interval_ns, time_ns / 8), false};
    for (size_t i = 0; i < scenario->variants.count; i++)
        loads[i] = gate->policy.base && i < 2 ? LONG_LIVED_LOADS : 1;
    EACH(budget, scenario->budgets)
        options.alone_too = options.alone_too || budget_pass(budget->metric) == PASS_COST;
    if (options.drain_period_ns < scenario->interval_ns)
        result_note(gate->session->run.pool, &gate->session->out->notes,
                    "To fit the time limit, the readers drained every %.2g s, and so cost more "
                    "than they would.",
                    (double)options.drain_period_ns / 1e9);
    return options;
}

static bool measure_cost(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    struct paired_options options = plan_pairing(pool, gate, left_ns(deadline_ns));
    struct sampler sampler = {take_block, now_ns, gate, gate->session->scenario->blocks};
    clock_limit_waits(deadline_ns);
    gate->paired = paired_pass_begin(pool, gate->session, &options, err);
    bool done = gate->paired && gate_loop(&gate->policy, gate->session->out, PASS_COST, &sampler,
                                          deadline_ns, gate->failed, err);
    return unless_out_of_time(done, err) && (!gate->paired || paired_pass_end(gate->paired, err));
}

static bool take_agent_block(void *context, struct error *err)
{
    struct live_gate *gate = context;
    return agent_pass_block(gate->with_agents,
                            policy_wants_long_block(&gate->policy, gate->session->out), err);
}

static bool measure_agents(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    struct sampler sampler = {take_agent_block, now_ns, gate, gate->session->scenario->blocks};
    clock_limit_waits(deadline_ns);
    gate->with_agents = agent_pass_begin(pool, gate->session, err);
    bool done = gate->with_agents && gate_loop(&gate->policy, gate->session->out, PASS_COST,
                                               &sampler, deadline_ns, gate->failed, err);
    return unless_out_of_time(done, err) &&
           (!gate->with_agents || blocks_end(gate->with_agents, err));
}

static bool take_work_block(void *context, struct error *err)
{
    return work_pass_block(((struct live_gate *)context)->counting, err);
}

/* Counts until the busiest program has run that often, or until then. */
static bool count_runs(struct live_gate *gate, double runs, uint64_t until_ns, struct error *err)
{
    for (double most = 0; most < runs && clock_now_ns() + 2 * WORK_BLOCK_NS < until_ns;) {
        if (!work_pass_block(gate->counting, err))
            return false;
        EACH(variant, gate->session->out->variants)
            most = fmax(most, work_most_runs(variant));
    }
    return true;
}

/* To explain a regression that took state to bring on, the counted loads must age too. */
static bool count_once_aged(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    double runs = 0;
    uint64_t half_ns = MIN(left_ns(deadline_ns) / 2, COUNTING_NS);
    EACH(variant, gate->session->out->variants)
        runs = fmax(runs, mature_calls(variant) / 2);
    return count_runs(gate, runs, clock_now_ns() + half_ns, err) &&
           work_pass_restart(gate->counting, err) &&
           count_runs(gate, runs, clock_now_ns() + half_ns, err);
}

static bool measure_work(struct live_gate *gate, uint64_t deadline_ns, uint64_t limit_ns,
                         struct error *err)
{
    SCOPED_POOL(pool);
    struct sampler sampler = {take_work_block, now_ns, gate, LEAST_BLOCKS};
    clock_limit_waits(deadline_ns);
    gate->counting = work_pass_begin(pool, gate->session, err);
    bool done =
        gate->counting &&
        gate_loop(&gate->policy, gate->session->out, PASS_WORK, &sampler,
                  clock_now_ns() + MIN(left_ns(deadline_ns), limit_ns), gate->failed, err) &&
        (!gate->failed_once_aged || gate->session->scenario->budgets.count ||
         count_once_aged(gate, deadline_ns, err));
    return unless_out_of_time(done, err) && (!gate->counting || work_pass_end(gate->counting, err));
}

/* Once one pass has found a regression, the next need not resolve its comparisons. */
static void note_failure(struct live_gate *gate, enum pass pass)
{
    SCOPED_POOL(pool);
    judgement_list judgements = policy_judge(pool, &gate->policy, gate->session->out, pass);
    bool failed_fresh = false;
    EACH(judgement, judgements) {
        bool failed = text_equal(judgement->check.verdict, VERDICT_REGRESSION);
        failed_fresh = failed_fresh || (failed && !judgement->check.long_lived);
        gate->failed_once_aged = gate->failed_once_aged || failed;
        gate->failed = gate->failed || failed;
    }
    gate->failed_once_aged = gate->failed_once_aged && !failed_fresh;
}

static bool measure(struct live_gate *gate, const struct gate_options *options,
                    uint64_t deadline_ns, struct error *err)
{
    const bool *passes = gate->session->scenario->passes;
    uint64_t kept_ns = passes[PASS_WORK] ? MIN(COUNTING_NS, left_ns(deadline_ns) / 3) : 0;
    if (passes[PASS_ACCURACY]) {
        if (!measure_errors(gate, deadline_ns, err))
            return false;
        note_failure(gate, PASS_ACCURACY);
    }
    if (passes[PASS_COST]) {
        if (!(gate->policy.with_agents ? measure_agents : measure_cost)(gate, deadline_ns - kept_ns,
                                                                        err))
            return false;
        note_failure(gate, PASS_COST);
    }
    return !passes[PASS_WORK] || measure_work(gate, deadline_ns, options->counting_limit_ns, err);
}

static bool can_accept(const struct session *session, const char *name)
{
    /* An agent's programs are not known yet. */
    EACH(variant, session->out->variants)
        if (result_program(variant, name) || variant->agent.name)
            return true;
    return text_equal(name, ACCEPT_TOTALS) || text_equal(name, ACCEPT_HOOKS) ||
           text_equal(name, BILLS_CGROUP) || text_list_has(session->out->metrics, name);
}

/* What can be told only once the counters are open and the variants have been tried. */
static bool check_session(const struct session *session, const struct gate_options *options,
                          struct error *err)
{
    const struct scenario_result *out = session->out;
    struct pool *pool = session->run.pool;
    EACH(variant, out->variants)
        if (!session->usable[variant - out->variants.items])
            return FAIL(err, "%s cannot run on this host (%s)", variant->name,
                        session->why_unusable.items[variant - out->variants.items]);
    EACH(budget, session->scenario->budgets) {
        const struct variant_result *variant = result_variant(out, budget->variant.name);
        if (budget->program && !program_takes_part(result_program(variant, budget->program)))
            return REJECT(err, "%s: %s runs no program \"%s\"", budget->where, variant->name,
                          budget->program);
        if (budget->counter && !text_list_has(variant->bills, budget->counter))
            return REJECT(
                err, "%s: %s bills no %s in this run, only %s; choose the counters with --events",
                budget->where, variant->name, budget->counter,
                text_join(pool, variant->bills, ", "));
    }
    /* Left in a workflow after the program has gone, it must not stop the gate. */
    EACH(name, options->accepted)
        if (!can_accept(session, *name))
            WARN(session, "--accept %s names no program or counter of this gate", *name);
    return true;
}

bool gate_scenario(struct run run, struct scenario *scenario, const struct gate_options *options,
                   uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    /* An agent that never becomes ready must not outlast the limit either. */
    clock_limit_waits(scenario_has_agents(scenario) ? deadline_ns : UINT64_MAX);
    struct live_gate gate = {
        .session = session_open(pool, run, scenario, err),
        .policy = {.base = options->base ? options->base->name : NULL,
                   .candidate = options->base ? options->candidate->name : NULL,
                   .margin = options->margin,
                   .error_margin = options->error_margin,
                   .by_work = options->by_work,
                   .with_agents = scenario_has_agents(scenario),
                   .compares_error = options->compares_error,
                   .emulated = result_is_emulated(run.result),
                   .budgets = scenario->budgets.items,
                   .budget_count = scenario->budgets.count,
                   .accepted = options->accepted,
                   .scenario_count = options->scenario_count}};
    clock_limit_waits(UINT64_MAX);
    if (!gate.session)
        return false;
    deadline_ns -= MIN(STOPPING_NS, left_ns(deadline_ns) / 4);
    bool complete =
        check_session(gate.session, options, err) && measure(&gate, options, deadline_ns, err);
    session_finish(gate.session, complete);
    if (!complete)
        return CONTEXT(err, "%s", scenario->name);
    check_list checks = policy_checks(run.pool, &gate.policy, gate.session->out);
    EACH(check, checks)
        PUSH(run.pool, run.result->gate.checks, *check);
    return true;
}

void gate_conclude(struct pool *pool, struct result *result, const struct gate_options *options)
{
    struct gate *gate = &result->gate;
    policy_reconcile(result);
    gate->verdict = policy_verdict(gate->checks);
    gate->by = options->by_work ? "work" : "time";
    if (options->base) {
        gate->base = options->base->name;
        gate->candidate = options->candidate->name;
        gate->identical = spec_same(options->base, options->candidate, NULL);
    }
    const struct check *check = causes_check_to_explain(gate);
    if (check && !causes_pair_of(result, check).after->agent.name)
        gate->causes =
            causes_likeliest(pool, causes_pair_of(result, check), causes_program_of(check));
}
