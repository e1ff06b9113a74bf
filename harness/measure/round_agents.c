#include "measure/round_agents.h"

#include "base/clock.h"
#include "exporter/exporter.h"

#include <sys/param.h>

#define WAKE_NS (20 * MILLISECOND_NS)
/* Truth's snapshots come this often, unless they would take over a fiftieth of a CPU. */
#define SNAPSHOT_NS (100 * MILLISECOND_NS)
#define SNAPSHOT_COST_PARTS 50
/* So that the history of a long round stays small, they are also this part of its age apart. */
#define SNAPSHOT_AGE_PARTS 1000

struct round_agent {
    size_t variant;
    struct pool *load; /* NULL once it has been stopped */
    struct subject *subject;
    struct exporter *exporter;
    uint64_t started_ns;
    size_t pages_taken;
    bool is_due; /* for the scrape of an interval */
};

struct round_agents {
    struct pool *pool;
    struct session *session;
    bool *chosen;
    LIST(struct round_agent) all;
    struct history history;
    struct truth_reader *truth;
    struct cgroup_tree *cgroups; /* NULL unless some agent bills them */
    size_t cgroups_seen;
    number_list edges_ns;
    uint64_t snapshot_due_ns;
};

static void stop(struct round_agent *agent)
{
    pool_free(agent->load);
    agent->load = NULL;
}

static void stop_all(void *argument)
{
    struct round_agents *self = argument;
    EACH(agent, self->all)
        stop(agent);
}

/* Returns whether the round goes on without it. With nobody left to score, it does not. */
static bool leave_round(struct round_agents *self, struct round_agent *agent, struct error *err)
{
    size_t count = self->session->scenario->variants.count;
    bool has_company = false;
    for (size_t i = 0; i < count; i++)
        has_company = has_company || (self->chosen[i] && i != agent->variant);
    if (!has_company || !session_drop_failed_agent(self->session, err))
        return false;

    self->chosen[agent->variant] = false;
    stop(agent);
    return true;
}

static bool start(struct round_agents *self, struct round_agent *agent, struct error *err)
{
    agent->load = pool_new();
    agent->started_ns = clock_now_ns();
    agent->subject = session_load(self->session, agent->load, agent->variant, false, err);
    return agent->subject && subject_activate(agent->subject, err);
}

struct round_agents *round_agents_start(struct pool *pool, struct session *session, bool *chosen,
                                        struct charge_log *log, struct error *err)
{
    const spec_list *specs = &session->scenario->variants;
    struct round_agents *self = NEW(pool, struct round_agents);
    *self = (struct round_agents){
        .pool = pool, .session = session, .chosen = chosen, .history = {.log = log}};
    for (size_t i = 0; i < specs->count; i++)
        if (chosen[i] && specs->items[i].agent)
            PUSH(pool, self->all, (struct round_agent){.variant = i});

    pool_defer(pool, stop_all, self);
    EACH(agent, self->all)
        if (!start(self, agent, err) && !leave_round(self, agent, err))
            return NULL;
    return self;
}

struct history *round_agents_history(const struct round_agents *self)
{
    return self->all.count ? (struct history *)&self->history : NULL;
}

void round_agents_follow(struct round_agents *self, struct truth_reader *truth,
                         uint64_t top_cgroup_id)
{
    const struct session *session = self->session;
    self->truth = truth;
    EACH(agent, self->all) {
        const struct agent_spec *spec = session->scenario->variants.items[agent->variant].agent;
        if (!agent->load)
            continue;
        if (spec->metrics.key == KEY_CGROUP && !self->cgroups)
            self->cgroups = cgroup_tree_new(self->pool);

        struct exporter_setup setup = {.agent = spec,
                                       .habits = &session->exporter_habits[agent->variant],
                                       .started_ns = (double)agent->started_ns,
                                       .interval_ns = (double)session->scenario->interval_ns,
                                       .cpus = session->out->cpus,
                                       .can_pause = session->scenario->workloads.count > 0,
                                       .top_cgroup_id = top_cgroup_id};
        struct payers payers = {.pool = agent->load,
                                .ledger = subject_ledger(agent->subject),
                                .history = &self->history,
                                .key = spec->metrics.key,
                                .cgroups = self->cgroups,
                                .scan = cgroup_tree_scan};
        agent->exporter = exporter_new(setup, payers);
        agent->pages_taken = payers.ledger->pages.count;
    }
}

static bool take_snapshot(struct round_agents *self, struct error *err)
{
    uint64_t began_ns = clock_cpu_ns();
    if (!truth_snapshot(self->truth, err))
        return false;

    uint64_t now_ns = clock_now_ns();
    uint64_t age_ns = now_ns - (uint64_t)*self->history.marks_ns.items;
    uint64_t cost_ns = clock_cpu_ns() - began_ns;
    self->snapshot_due_ns =
        now_ns + MAX(SNAPSHOT_NS, MAX(SNAPSHOT_COST_PARTS * cost_ns, age_ns / SNAPSHOT_AGE_PARTS));

    /* A cgroup of the workload may be gone before any page names it. */
    if (self->cgroups && self->cgroups_seen != self->history.log->cgroups.count)
        cgroup_tree_scan(self->cgroups);
    self->cgroups_seen = self->history.log->cgroups.count;
    return true;
}

static bool take_page(struct round_agent *agent, struct error *err)
{
    uint64_t wake_ns = UINT64_MAX;
    if (!subject_tend(agent->subject, &wake_ns, err))
        return false;

    struct exporter *exporter = agent->exporter;
    if (agent->pages_taken == exporter->payers.ledger->pages.count)
        return true;
    agent->pages_taken = exporter->payers.ledger->pages.count;
    exporter->payers.has_kernel_ids = subject_has_kernel_ids(agent->subject);
    return exporter_take_page(exporter, err) || subject_blame(agent->subject, err);
}

static bool wants_scrape(const struct round_agent *agent)
{
    return agent->load && !subject_is_being_scraped(agent->subject) &&
           (agent->is_due || (double)clock_now_ns() >= exporter_next_scrape_ns(agent->exporter));
}

bool round_agents_tend(struct round_agents *self, struct error *err)
{
    /* Services are still starting. */
    if (!self->truth || !self->all.count)
        return true;

    bool wants_snapshot = clock_now_ns() >= self->snapshot_due_ns;
    EACH(agent, self->all) {
        if (agent->load && !take_page(agent, err) && !leave_round(self, agent, err))
            return false;
        wants_snapshot = wants_snapshot || wants_scrape(agent);
    }
    if (wants_snapshot && !take_snapshot(self, err))
        return false;

    EACH(agent, self->all) {
        if (!wants_scrape(agent))
            continue;
        agent->is_due = false;
        if (!subject_begin_scrape(agent->subject, err) && !leave_round(self, agent, err))
            return false;
    }
    return true;
}

static bool all_have_caught_up(const struct round_agents *self)
{
    EACH(agent, self->all)
        if (agent->load &&
            (!agent->exporter->has_caught_up || subject_is_being_scraped(agent->subject)))
            return false;
    return true;
}

static bool await_edge(struct round_agents *self, enum exporter_stage stage, double edge_ns,
                       const struct wait_options *waiting, struct error *err)
{
    EACH(agent, self->all)
        if (agent->load)
            exporter_await_edge(agent->exporter, stage, edge_ns);
    if (!round_agents_tend(self, err))
        return false;

    while (!all_have_caught_up(self))
        if (!session_wait(self->session, waiting, clock_now_ns() + WAKE_NS, err))
            return false;
    return true;
}

bool round_agents_await_start(struct round_agents *self, const struct wait_options *waiting,
                              struct error *err)
{
    return await_edge(self, STAGE_BEFORE, (double)clock_now_ns(), waiting, err);
}

void round_agents_mark_edge(struct round_agents *self)
{
    if (!self->all.count)
        return;

    double edge_ns = history_last_mark_ns(&self->history);
    EACH(agent, self->all) {
        if (agent->load && !self->edges_ns.count)
            exporter_begin_round(agent->exporter, edge_ns);
        agent->is_due = self->edges_ns.count > 0;
    }
    PUSH(self->pool, self->edges_ns, edge_ns);
}

static void add_notes(struct session *session, const struct round_agent *agent,
                      struct exporter_findings findings, double unserved_ns)
{
    struct pool *pool = session->run.pool;
    struct variant_result *out = &session->out->variants.items[agent->variant];
    const struct exporter *exporter = agent->exporter;
    if (findings.lags && !out->agent.by_cgroup)
        result_note(pool, &out->notes,
                    "Its figures may lag, so it has no error by interval or window.");
    if (findings.is_coarse)
        WARN(session,
             "%s has one figure for several of the workload's cgroups, so its errors among those "
             "are not seen",
             out->name);
    if (unserved_ns > 0)
        result_note(pool, &out->notes,
                    "Its share error leaves out the background's cgroups that it does not serve.");

    if (exporter->setup.habits->never_rests)
        WARN(session,
             "%s goes on billing a workload that is paused, so its lag cannot be found; if it "
             "lags, give \"settle\"",
             out->name);
    if (findings.lags && !exporter->setup.can_pause &&
        ledger_last_page(exporter->payers.ledger)->has_unstamped)
        WARN(session,
             "%s's figures may lag, and this work cannot be paused, so its rounds may be off "
             "truth's by that lag; make them long beside it",
             out->name);
}

static bool bill(struct round_agents *self, struct round_agent *agent, bool *lags,
                 struct error *err)
{
    struct session *session = self->session;
    struct variant_result *out = &session->out->variants.items[agent->variant];
    if (!exporter_check_figures(agent->exporter, err))
        return subject_blame(agent->subject, err);
    if (!session_retire(session, agent->variant, agent->subject, err))
        return false;

    size_t column = VARIANT_COLUMN(agent->variant);
    struct exporter_findings findings = exporter_bill(agent->exporter, self->edges_ns, column);
    *lags = findings.lags;
    accumulate(&out->agent.falls, findings.falls);
    out->peak_billing = fmax(out->peak_billing, findings.peak_cpus / session->out->cpus);
    if (!isnan(agent->exporter->lag_ns))
        PUSH(session->run.pool, out->agent.lag_ns.samples, agent->exporter->lag_ns);
    add_notes(session, agent, findings, self->history.log->columns[column].unserved_ns);
    return true;
}

bool round_agents_finish(struct round_agents *self, const struct wait_options *waiting, bool *lags,
                         struct error *err)
{
    if (!self->all.count)
        return true;
    if (!await_edge(self, STAGE_AFTER, self->edges_ns.items[self->edges_ns.count - 1], waiting,
                    err))
        return false;
    if (!take_snapshot(self, err))
        return false;

    EACH(agent, self->all)
        if (agent->load && !bill(self, agent, &lags[agent->variant], err) &&
            !leave_round(self, agent, err))
            return false;
    stop_all(self);
    return true;
}
