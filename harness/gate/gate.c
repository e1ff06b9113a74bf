/* Runs the passes under the gate's policy, within the time limit. */
#include "gate/gate.h"

#include "analysis/causes.h"
#include "analysis/work.h"
#include "base/clock.h"
#include "base/text.h"
#include "gate/cost_evidence.h"
#include "gate/policy.h"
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
    enum pass pass;       /* that is being taken */
    void *counting;       /* the work pass's state */
    uint64_t deadline_ns; /* of the whole scenario */
    bool failed;
    bool failed_once_aged;
};

static uint64_t left_ns(uint64_t deadline_ns)
{
    return deadline_ns - MIN(clock_now_ns(), deadline_ns);
}

static bool wants_more(void *context, bool early)
{
    SCOPED_POOL(pool);
    const struct live_gate *gate = context;
    return policy_wants_more(policy_judge(pool, &gate->policy, gate->session->out, gate->pass),
                             gate->failed, early);
}

static struct stopping until_judged(struct live_gate *gate, enum pass pass, size_t least_steps,
                                    uint64_t cutoff_ns)
{
    gate->pass = pass;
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
    uint64_t third_ns =
        scenario->passes[PASS_COST] || scenario->passes[PASS_WORK] ? left_ns(deadline_ns) / 3 : 0;
    struct stopping stopping =
        until_judged(gate, PASS_ACCURACY, scenario->rounds, deadline_ns - third_ns);
    if (!check_reference_until(gate->session, stopping.cutoff_ns, err))
        return false;

    stopping.longest_ns = MAX(left_ns(deadline_ns - 2 * third_ns), 1);
    return measure_loop(&accuracy_pass, gate->session, NULL, stopping, err);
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
    const struct live_gate *gate = context;
    return policy_wants_long_block(&gate->policy, gate->session->out);
}

static bool measure_cost(struct live_gate *gate, uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    struct stopping stopping =
        until_judged(gate, PASS_COST, gate->session->scenario->blocks, deadline_ns);
    if (gate->policy.with_agents) {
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

static bool measure_work(struct live_gate *gate, uint64_t limit_ns, struct error *err)
{
    static const struct pass_ops counting = {begin_counting, count_block, end_counting, NULL};
    struct stopping stopping = until_judged(gate, PASS_WORK, LEAST_BLOCKS, gate->deadline_ns);
    stopping.longest_ns = limit_ns;
    return measure_loop(&counting, gate->session, gate, stopping, err);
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

static bool measure(struct live_gate *gate, const struct gate_options *options, struct error *err)
{
    uint64_t deadline_ns = gate->deadline_ns;
    const bool *passes = gate->session->scenario->passes;
    uint64_t kept_ns = passes[PASS_WORK] ? MIN(COUNTING_NS, left_ns(deadline_ns) / 3) : 0;
    if (passes[PASS_ACCURACY]) {
        if (!measure_errors(gate, deadline_ns, err))
            return false;
        note_failure(gate, PASS_ACCURACY);
    }
    if (passes[PASS_COST]) {
        if (!measure_cost(gate, deadline_ns - kept_ns, err))
            return false;
        note_failure(gate, PASS_COST);
    }
    return !passes[PASS_WORK] || measure_work(gate, options->counting_limit_ns, err);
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
    gate.deadline_ns = deadline_ns - MIN(STOPPING_NS, left_ns(deadline_ns) / 4);
    bool complete = check_session(gate.session, options, err) && measure(&gate, options, err);
    session_finish(gate.session, complete);
    if (!complete)
        return CONTEXT(err, "%s", scenario->name);
    check_list checks = policy_checks(run.pool, &gate.policy, gate.session->out);
    EACH(check, checks)
        PUSH(run.pool, run.result->gate.checks, *check);
    return session_checkpoint(gate.session, err);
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
