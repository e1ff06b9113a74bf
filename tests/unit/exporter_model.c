#include "exporter_model.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define STEP_S 0.02
#define INTERVAL_S 3
/* The host has been up for this long when the exporter starts. */
#define UPTIME_S 1000
#define FIRST_PID 10
#define TOP_ID 99
#define COLUMN VARIANT_COLUMN(0)

static const char *const paths[MODELLED_COUNT] = {"/system", STEADY_SCOPE,
                                                  BURSTY_SCOPE "/container"};

struct simulation {
    struct pool *pool;
    struct model model;
    double now_s;
    double start_s; /* of the workload; INFINITY until it is known, as is the next */
    double end_s;
    double free_s;   /* when the last scrape ends */
    double served_s; /* what a gauge last spoke of */
    struct history history;
    struct ledger *ledger;
    struct exporter *exporter;
    number_list edges_ns;
    struct error err;
};

static double bursts_s(double time_s)
{
    return 0.6 * (floor(time_s / 2) + fmin(fmod(time_s, 2), 1));
}

static double true_s(const struct simulation *sim, enum modelled task, double time_s)
{
    double from_s = sim->model.cannot_pause ? 0 : sim->start_s;
    double to_s = sim->model.cannot_pause ? time_s : fmin(time_s, sim->end_s);
    if (task == ITSELF)
        return 0.05 * time_s;
    if (to_s <= from_s)
        return 0;
    return task == STEADY ? (sim->model.is_bursty_alone ? 0 : 0.9) * (to_s - from_s)
                          : bursts_s(to_s) - bursts_s(from_s);
}

static double billed_s(const struct simulation *sim, enum modelled task, double time_s)
{
    const struct model *model = &sim->model;
    if (task != STEADY)
        return true_s(sim, task, time_s);
    return true_s(sim, task, time_s) * (model->steady_factor ? model->steady_factor : 1) +
           model->idle_part * time_s;
}

/* What that series of the page speaks of now. */
static double spoken_s(const struct simulation *sim, size_t series)
{
    const struct model *model = &sim->model;
    double time_s = sim->now_s - model->delay_s;
    if (!model->period_s)
        return time_s;
    return time_s -
           fmod(time_s - model->phase_s - (double)series * model->stagger_s, model->period_s);
}

static double total_s(const struct simulation *sim, size_t series, double time_s)
{
    const struct model *model = &sim->model;
    if (!model->cgroups.count)
        return billed_s(sim, (enum modelled)series, time_s);

    double total = 0;
    const char *path = model->cgroups.items[series];
    for (enum modelled task = 0; task < MODELLED_COUNT; task++)
        if (model->is_exclusive ? text_equal(paths[task], path) : text_starts(paths[task], path))
            total += billed_s(sim, task, time_s);
    return total;
}

static const char *line_of(const struct simulation *sim, size_t series)
{
    const struct model *model = &sim->model;
    double time_s = spoken_s(sim, series);
    double value = total_s(sim, series, time_s);
    if (model->is_gauge) {
        double before_s = model->period_s ? time_s - model->period_s : sim->served_s;
        value = 10 * (value - total_s(sim, series, before_s)) / (time_s - before_s);
        value *= 1 + 1e-4 * sin(time_s);
    }

    const char *who = model->cgroups.count ? model->cgroups.items[series]
                                           : pool_printf(sim->pool, "%zu", FIRST_PID + series);
    const char *stamp = model->has_stamps ? pool_printf(sim->pool, " %.0f", time_s * 1e3) : "";
    return pool_printf(sim->pool, "m{who=\"%s\"} %.9f%s\n", who, value, stamp);
}

static bool scrape(struct simulation *sim)
{
    const struct model *model = &sim->model;
    text_list lines = {0};
    PUSH(sim->pool, lines, model->is_gauge ? "# TYPE m gauge\n" : "");
    for (size_t i = 0; i < (model->cgroups.count ? model->cgroups.count : MODELLED_COUNT); i++)
        PUSH(sim->pool, lines, line_of(sim, i));
    const char *page = text_join(sim->pool, lines, "");
    if (model->edit)
        page = model->edit(sim->pool, page, sim->ledger->pages.count);

    sim->served_s = spoken_s(sim, 0);
    sim->free_s = sim->now_s + model->answer_s;
    struct exposition text = {{(char *)page, strlen(page)}, false};
    return ledger_add_page(sim->ledger, text,
                           (struct scrape_times){sim->now_s * 1e9, sim->free_s * 1e9, 0},
                           &sim->err);
}

static void tick(struct simulation *sim)
{
    for (enum modelled task = 0; task < MODELLED_COUNT; task++) {
        double growth_s = true_s(sim, task, sim->now_s + STEP_S) - true_s(sim, task, sim->now_s);
        if (growth_s > 0)
            history_add_time(&sim->history, task, growth_s * 1e9);
    }
    sim->now_s += STEP_S;
    history_mark(&sim->history, sim->now_s * 1e9);
}

/* Clears `is_due` if it scrapes. */
static bool step(struct simulation *sim, bool *is_due)
{
    bool is_wanted = *is_due || sim->now_s * 1e9 >= exporter_next_scrape_ns(sim->exporter);
    if (is_wanted && sim->now_s >= sim->free_s) {
        *is_due = false;
        if (!scrape(sim) || !exporter_take_page(sim->exporter, &sim->err))
            return false;
    }
    tick(sim);
    return true;
}

static bool await_edge(struct simulation *sim, enum exporter_stage stage)
{
    exporter_await_edge(sim->exporter, stage, sim->now_s * 1e9);
    while (!sim->exporter->has_caught_up || sim->now_s < sim->free_s)
        if (!step(sim, &(bool){false}))
            return false;
    return true;
}

static void end_interval(struct simulation *sim)
{
    struct charge_log *log = sim->history.log;
    double from_s = sim->edges_ns.items[sim->edges_ns.count - 1] / 1e9;
    for (enum modelled task = 0; task < MODELLED_COUNT; task++)
        PUSH(sim->pool, log->entries,
             (struct logged_charge){
                 .process = task,
                 .interval = (uint32_t)log->interval_ends_ns.count,
                 .values = {(true_s(sim, task, sim->now_s) - true_s(sim, task, from_s)) * 1e9}});
    charge_log_end_interval(log, (sim->now_s - sim->start_s) * 1e9);
    PUSH(sim->pool, sim->edges_ns, sim->now_s * 1e9);
}

static bool run_round(struct simulation *sim)
{
    long steps = lround((sim->model.duration_s ? sim->model.duration_s : 6) / STEP_S);
    bool is_due = false;
    if (!await_edge(sim, STAGE_BEFORE))
        return false;

    sim->start_s = sim->now_s;
    PUSH(sim->pool, sim->edges_ns, sim->now_s * 1e9);
    exporter_begin_round(sim->exporter, sim->now_s * 1e9);
    for (long taken = 1; taken <= steps; taken++) {
        if (!step(sim, &is_due))
            return false;
        if (taken == steps || taken % lround(INTERVAL_S / STEP_S) == 0) {
            end_interval(sim);
            is_due = true;
        }
    }

    sim->end_s = sim->now_s;
    return await_edge(sim, STAGE_AFTER) && exporter_check_figures(sim->exporter, &sim->err);
}

static struct cgroup_tree *add_tasks(struct simulation *sim)
{
    struct cgroup_tree *tree = cgroup_tree_new(sim->pool);
    cgroup_tree_add(tree, "/", 100);
    cgroup_tree_add(tree, "/top", TOP_ID);
    cgroup_tree_add(tree, BURSTY_SCOPE, 98);
    cgroup_tree_add(tree, "/top/pod", 97);
    for (enum modelled task = 0; task < MODELLED_COUNT; task++) {
        uint32_t pid = FIRST_PID + task;
        charge_log_process(sim->history.log, pid, pid, 0);
        sim->history.log->processes.items[task].workload = task;
        sim->history.log->processes.items[task].cgroup_id = task + 1;
        cgroup_tree_add(tree, paths[task], task + 1);
        PUSH(sim->pool, sim->history.tasks,
             (struct history_task){task, pid, pid,
                                   .earlier_ns = true_s(sim, task, sim->now_s) * 1e9});
    }
    history_mark(&sim->history, sim->now_s * 1e9);
    return tree;
}

static void read_log(const struct charge_log *log, struct modelled_round *round)
{
    EACH(entry, log->entries) {
        uint32_t task = entry->process == INDEX_NONE ? ITSELF : entry->process;
        if (entry->names_cgroup && entry->cgroup_id)
            task = (uint32_t)entry->cgroup_id - 1;
        (entry->column == COLUMN ? round->billed_s : round->true_s)[task] += entry->values[0] / 1e9;
    }
    round->unserved_s = log->columns[COLUMN].unserved_ns / 1e9;
}

struct modelled_round model_round(struct pool *pool, struct model model)
{
    struct exporter_habits habits = {0};
    struct agent_spec agent = {.settle_ns = (uint64_t)(model.settle_s * 1e9),
                               .timeout_ns = DEFAULT_READY_TIMEOUT_NS,
                               .metrics = {.query = {.name = "m", .label = "who"},
                                           .key = model.cgroups.count ? KEY_CGROUP : KEY_PROCESS,
                                           .unit_ns = 1e9}};
    struct simulation sim = {pool,
                             model,
                             UPTIME_S,
                             INFINITY,
                             INFINITY,
                             .served_s = UPTIME_S - 1,
                             .history = {.log = charge_log_new(pool, 1)},
                             .ledger = ledger_new(pool, &agent.metrics.query)};
    scrape(&sim);
    sim.now_s = sim.free_s + 0.1;
    struct exporter_setup setup = {
        &agent, &habits, UPTIME_S * 1e9, INTERVAL_S * 1e9, 2, !model.cannot_pause, TOP_ID};
    sim.exporter =
        exporter_new(setup, (struct payers){pool, sim.ledger, &sim.history, agent.metrics.key,
                                            .cgroups = add_tasks(&sim)});
    if (!run_round(&sim))
        return (struct modelled_round){.failure = pool_strdup(pool, sim.err.message)};

    struct modelled_round round = {.findings = exporter_bill(sim.exporter, sim.edges_ns, COLUMN),
                                   .lag_s = sim.exporter->lag_ns / 1e9,
                                   .waited_s = sim.now_s - sim.end_s,
                                   .never_rests = habits.never_rests};
    if (sim.ledger->is_gauge)
        charge_log_scale_to_truth(sim.history.log, COLUMN);
    read_log(sim.history.log, &round);
    return round;
}
