#include "timeline/replay.h"

#include "analysis/task_table.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "buckets.h"
#include "result/fields.h"
#include "scenario/describe.h"
#include "subject/simulator.h"

#include <assert.h>
#include <string.h>

struct player {
    struct timeline *timeline;
    const struct scenario *scenario;
    struct scenario_result *out;
    struct task_table table; /* its tasks are the timeline's, by number */
    struct simulator **simulators;
    /* As the variants see them: a task's run time counts from the start of the timeline. */
    LIST(struct simulated_task) tasks;
    LIST(uint64_t) runtimes_before_ns;
    bool follows_marks; /* it drains where the live run did, and not by the clock */
    bool has_marked_tail;
    uint64_t began_ns;
    uint64_t latest_ns;
    uint64_t drain_ns;
    uint64_t slice_counts[LOG2_BUCKETS];
};

struct scenario replay_scenario(const struct timeline *timeline)
{
    const struct scenario_result *recorded = timeline_scenario(timeline);
    struct scenario scenario = scenario_defaults(recorded->name);
    scenario.description = recorded->description;
    scenario.interval_ns = (uint64_t)recorded->interval_ns;
    scenario.passes[PASS_ACCURACY] = true;
    scenario.rounds = 1;
    return scenario;
}

static void admit_tasks(struct player *player, bool existing)
{
    struct charge_log *log = player->table.log;
    for (uint32_t number = (uint32_t)player->tasks.count; number < player->timeline->tasks.count;
         number++) {
        const struct timeline_task *task = &player->timeline->tasks.items[number];
        struct known_task known = {
            .tid = task->tid, .exit_interval = INDEX_NONE, .entry = INDEX_NONE};
        if (number != IDLE_TASK)
            known.process =
                charge_log_process(log, task->pid, task->local_pid, task->process_start_ns);
        if (existing)
            memcpy(known.totals, task->totals, sizeof known.totals);
        PUSH(log->pool, player->table.tasks, known);
        PUSH(log->pool, player->runtimes_before_ns, known.totals[TOTAL_RUNTIME_NS]);
        PUSH(log->pool, player->tasks,
             (struct simulated_task){.start_ns = task->process_start_ns,
                                     .tid = task->tid,
                                     .pid = task->pid,
                                     .number = number});
    }
}

static struct simulated_task *updated_task(struct player *player, uint32_t number)
{
    struct simulated_task *task = &player->tasks.items[number];
    task->cgroup_id = player->timeline->tasks.items[number].cgroup_id;
    task->runtime_ns = player->timeline->tasks.items[number].totals[TOTAL_RUNTIME_NS] -
                       player->runtimes_before_ns.items[number];
    return task;
}

static void log_task(struct player *player, uint32_t number)
{
    const struct timeline_task *task = &player->timeline->tasks.items[number];
    struct known_task *known = &player->table.tasks.items[number];
    struct charge_log *log = player->table.log;
    struct logged_process *process = &log->processes.items[known->process];
    if (task->totals[TOTAL_RUNTIME_NS] > known->totals[TOTAL_RUNTIME_NS])
        process->last_interval = (uint32_t)log->interval_ends_ns.count;
    if (task->workload && (task->tid == task->pid || !process->workload)) {
        memcpy(process->comm, task->name, COMM_SIZE);
        process->workload = task->workload;
        process->cgroup_id = task->cgroup_id;
    }
    task_table_log_growth(&player->table, known, task->totals);
    for (size_t i = 0; i < player->scenario->variants.count; i++)
        simulator_visit(player->simulators[i], updated_task(player, number));
}

/* `scales` is NULL where the timeline does not say how the counters were multiplexed. */
static void close_interval(struct player *player, uint64_t end_ns, const double *scales)
{
    struct charge_log *log = player->table.log;
    for (uint32_t number = IDLE_TASK + 1; number < player->tasks.count; number++)
        log_task(player, number);
    for (size_t i = 0; i < player->scenario->variants.count; i++) {
        SCOPED_POOL(pool);
        charge_list charges = {0};
        simulator_drain(player->simulators[i], pool, &charges);
        describe_log_charges(log, player->scenario, player->table.counted, i, charges, scales);
    }
    PUSH(log->pool, log->interval_ends_ns, (double)(end_ns - player->began_ns));
}

static void play_switch(struct player *player, const struct timeline_event *event)
{
    if (!player->began_ns) {
        player->began_ns = event->time_ns;
        player->drain_ns = event->time_ns + player->scenario->interval_ns;
    }
    if (!player->follows_marks && event->time_ns >= player->drain_ns) {
        /* A silence of several intervals counts as one. */
        player->drain_ns += (event->time_ns - player->drain_ns) / player->scenario->interval_ns *
                            player->scenario->interval_ns;
        close_interval(player, player->drain_ns, NULL);
        player->drain_ns += player->scenario->interval_ns;
    }
    if (event->time_ns > player->latest_ns)
        player->latest_ns = event->time_ns;
    player->has_marked_tail = false;

    struct moment moment = {
        event->time_ns, {event->readings[0], event->readings[1], event->readings[2]}, event->cpu};
    struct simulated_task *prev = updated_task(player, event->task);
    struct simulated_task *next = updated_task(player, event->next);
    for (size_t i = 0; i < player->scenario->variants.count; i++)
        simulator_switch(player->simulators[i], &moment, prev, next);
    if (event->has_slice && player->timeline->tasks.items[event->task].workload)
        player->slice_counts[log2_bucket(event->slice_ns)]++;
}

static bool play(struct player *player, struct error *err)
{
    struct timeline_event event = {0};
    admit_tasks(player, false);
    assert(player->runtimes_before_ns.items); /* every timeline begins with the idle task */
    while (event.kind != EVENT_END) {
        if (interrupt_requested())
            return FAIL(err, "interrupted");
        if (!timeline_next(player->timeline, &event, err))
            return false;
        admit_tasks(player, event.kind == EVENT_EXISTING);
        if (event.kind == EVENT_EXIT)
            player->tasks.items[event.task].exited = true;
        if (event.kind == EVENT_SWITCH)
            play_switch(player, &event);
        if (event.kind == EVENT_INTERVAL && player->follows_marks) {
            close_interval(player, player->latest_ns, event.scales);
            player->has_marked_tail = true;
        }
    }
    if (!player->has_marked_tail)
        close_interval(player, player->latest_ns, NULL);
    return true;
}

static void add_notes(struct pool *pool, const struct timeline *timeline,
                      struct scenario_result *out)
{
    result_note(
        pool, &out->notes,
        "Replayed: cost is given as counts of calls and counter reads, since nothing was timed.");
    if (timeline->wall_clock_only)
        result_note(
            pool, &out->notes,
            "This text has thread ids and wall-clock time only: each thread is scored as a "
            "process, and truth is the sum of its whole slices, not the kernel's accounting.");
    if (text_equal(out->timeline.source, SOURCE_SYNTHETIC))
        result_note(pool, &out->notes,
                    "Synthetic: this timeline was generated from a model, not recorded on a host.");
}

/* Only a tracer's text needs this: a recording ends with every task's total. */
static void warn_of_open_slices(struct pool *pool, const struct player *player, text_list *warnings)
{
    double open_ns = 0;
    for (size_t i = 0; player->timeline->wall_clock_only && i < TIMELINE_CPU_LIMIT; i++) {
        const struct timeline_cpu *cpu = &player->timeline->cpus[i];
        if (cpu->unbroken && cpu->running != IDLE_TASK)
            open_ns += (double)(player->latest_ns - cpu->since_ns);
    }
    if (open_ns > 0.01 * player->out->truth.cpu_ns)
        result_note(pool, warnings,
                    "%.3g s of CPU time is left out, in slices that were still running when the "
                    "trace ended",
                    open_ns / 1e9);
}

static void score(struct pool *pool, struct player *player, struct result *result)
{
    const struct timeline *timeline = player->timeline;
    struct scenario_result *out = player->out;
    bool *chosen = NEW_ARRAY(pool, bool, out->variants.count);
    for (size_t i = 0; i < out->variants.count; i++) {
        chosen[i] = true;
        out->variants.items[i].work = (struct replay_work){
            (double)timeline->switches, (double)simulator_counter_reads(player->simulators[i])};
    }
    struct round_result round;
    shape_blank(&round_shape, &round);
    round.wall_ns = (double)(player->latest_ns - player->began_ns);
    out->timeline = (struct timeline_result){timeline_scenario(timeline)->timeline.source,
                                             (double)timeline->switches,
                                             (double)timeline->dropped,
                                             {0}};
    for (int bucket = 0; bucket < LOG2_BUCKETS; bucket++)
        PUSH(pool, out->timeline.slice_log2_counts, (double)player->slice_counts[bucket]);
    accuracy_score_round(pool, player->table.log,
                         describe_scorings(pool, player->scenario, player->table.counted, chosen),
                         text_equal(out->timeline.source, SOURCE_RECORDED), &round, out);
    PUSH(pool, out->rounds, round);
    out->complete = !timeline->cut_off;
    out->cpus = timeline_scenario(timeline)->cpus;
    out->switches_per_s = (double)timeline->switches / round.wall_ns * 1e9;
    out->lost_switches = (double)timeline->breaks;
    accuracy_summarise(pool, out);
    add_notes(pool, timeline, out);
    timeline_add_warnings(timeline, pool, &result->warnings);
    warn_of_open_slices(pool, player, &result->warnings);
}

/* An event that this host has never heard of has no total in the kernel either. */
static event_list counted_in(struct pool *pool, const struct scenario_result *recorded)
{
    event_list counted = {0};
    for (size_t metric = 1; metric < recorded->metrics.count; metric++) {
        struct event event;
        struct error unknown;
        const char *name = recorded->metrics.items[metric];
        PUSH(pool, counted,
             (struct event){.name = name,
                            .truth = event_parse(pool, name, &event, &unknown) ? event.truth
                                                                               : TRUTH_EXACT});
    }
    return counted;
}

bool replay(struct pool *pool, struct timeline *timeline, struct scenario *scenario,
            struct result *result, struct error *err)
{
    SCOPED_POOL(scope);
    const struct scenario_result *recorded = timeline_scenario(timeline);
    event_list counted = counted_in(pool, recorded);
    uint64_t random = (uint64_t)result->seed;
    if (!describe_add_reference(pool, scenario, counted, err))
        return false;
    struct player player = {
        .timeline = timeline,
        .scenario = scenario,
        .table = {.log = charge_log_new(scope, scenario->variants.count),
                  .counted = counted,
                  .begun = true},
        .simulators = NEW_ARRAY(scope, struct simulator *, scenario->variants.count),
        .follows_marks = text_equal(recorded->timeline.source, SOURCE_RECORDED) &&
                         (double)scenario->interval_ns == recorded->interval_ns,
    };
    uint64_t seed = random_next(&random);
    for (size_t i = 0; i < scenario->variants.count; i++) {
        const struct variant_spec *spec = &scenario->variants.items[i];
        if (!spec->builtin || !spec->builtin->on_switch)
            return REJECT(
                err,
                "%s cannot be replayed: only built-in variants that are driven by switches can",
                spec->name);
        player.simulators[i] = simulator_new(scope, spec, TIMELINE_CPU_LIMIT, counted.count, seed,
                                             scenario->by_thread);
    }
    if (!play(&player, err))
        return false;
    player.out = describe_scenario(pool, result, scenario, recorded->counters, counted);
    score(pool, &player, result);
    return true;
}
