#include "timeline/player.h"

#include "analysis/task_table.h"
#include "base/clock.h"
#include "base/text.h"
#include "buckets.h"
#include "result/fields.h"
#include "scenario/describe.h"
#include "timeline/announcer.h"

#include <string.h>
#include <sys/param.h>

/*
 * The part of a live probe's run time that lies between its two reads of the clock, and so is
 * billed to nobody. The rest is the kernel's own timing, and storing the start time.
 */
#define UNBILLED_PART 0.8
/* 64 MiB of them. */
#define MOST_LOG_ENTRIES ((size_t)1 << 20)
/* Of tasks times variants times phases, in one round. Each takes about 300 bytes. */
#define TOTALS_LIMIT 10000000
/* Of a gate's samples of work. */
#define BLOCK_SWITCHES 4096

struct played_task {
    struct simulated_task simulated;
    uint64_t runtime_before_ns; /* the variants see its run time from the start of the timeline */
    bool has_crossed;           /* into the watched cgroup, or out of it */
    bool has_run;
};

struct player {
    struct pool *pool;
    struct study *study;
    struct timeline *timeline;
    struct task_table *tables; /* one for each phase; their tasks are the timeline's, by number */
    size_t phases;
    struct lanes lanes;
    struct announcer announcer;
    LIST(struct played_task) tasks;
    size_t tasks_run;
    size_t folded_entries;
    uint32_t own_ns;
    bool follows_marks; /* it drains where the live run did, and not by the clock */
    bool has_marked_tail;
    bool has_cgroups;
    uint64_t began_ns;
    uint64_t latest_ns;
    uint64_t drain_ns;
};

#define EACH_TABLE(table, player)                                                                  \
    for (struct task_table *table = (player)->tables; table < (player)->tables + (player)->phases; \
         table++)

static void admit_task(struct player *player)
{
    uint32_t number = (uint32_t)player->tasks.count;
    const struct timeline_task *task = &player->timeline->tasks.items[number];
    struct known_task known = {.tid = task->tid, .exit_interval = INDEX_NONE, .entry = INDEX_NONE};
    EACH_TABLE(table, player) {
        if (number != IDLE_TASK) {
            known.process =
                charge_log_process(table->log, task->pid, task->local_pid, task->process_start_ns);
            charge_log_add_thread(table->log, known.process, task->tid);
        }
        const struct logged_process *process =
            number == IDLE_TASK ? NULL : &table->log->processes.items[known.process];
        /* A thread that is born to a process that has left the watched cgroup. */
        known.outside = process && process->workload && process->outside;
        PUSH(player->pool, table->tasks, known);
    }
    PUSH(player->pool, player->tasks,
         (struct played_task){{.start_ns = task->process_start_ns,
                               .tid = task->tid,
                               .pid = task->pid,
                               .number = number},
                              .has_crossed = known.outside});
}

static inline void describe_task(const struct player *player, uint32_t number,
                                 struct simulated_task *task)
{
    const struct played_task *played = &player->tasks.items[number];
    uint64_t runtime_ns = player->timeline->tasks.items[number].totals[TOTAL_RUNTIME_NS];
    *task = played->simulated;
    /* A recording can give a switch after a starting total that was read later. */
    task->runtime_ns = MAX(runtime_ns, played->runtime_before_ns) - played->runtime_before_ns;
}

/* Until a task is seen to cross, it is the background's for as long as its process is. */
static void log_truth(struct player *player, struct task_table *table, uint32_t number)
{
    const struct timeline_task *task = &player->timeline->tasks.items[number];
    struct known_task *known = &table->tasks.items[number];
    struct logged_process *process = &table->log->processes.items[known->process];
    if (task->totals[TOTAL_RUNTIME_NS] > known->totals[TOTAL_RUNTIME_NS])
        process->last_interval = (uint32_t)table->log->interval_ends_ns.count;
    if (task->workload && (task->tid == task->pid || !process->workload)) {
        memcpy(process->comm, task->name, COMM_SIZE);
        process->workload = task->workload;
        process->cgroup_id = task->cgroup_id;
    }
    if (!player->tasks.items[number].has_crossed)
        task_table_place(table, known, !process->workload);
    task_table_log_growth(table, known, task->totals);
}

/* Threads that ended before their process joined have no record of their own to say so. */
static void keep_ended_threads_out(struct player *player, uint32_t leader)
{
    EACH(task, player->tasks) {
        size_t number = task->simulated.number;
        if (!task->simulated.exited || task->has_crossed ||
            player->tables->tasks.items[number].process !=
                player->tables->tasks.items[leader].process)
            continue;
        task->has_crossed = true;
        EACH_TABLE(table, player)
            task_table_place(table, &table->tasks.items[number], true);
    }
}

static void cross(struct player *player, uint32_t number, bool leaves)
{
    const struct simulated_task *task = &player->tasks.items[number].simulated;
    if (!leaves && task->tid == task->pid)
        keep_ended_threads_out(player, number);
    player->tasks.items[number].has_crossed = true;
    EACH_TABLE(table, player) {
        task_table_place(table, &table->tasks.items[number], !leaves);
        log_truth(player, table, number);
        task_table_place(table, &table->tasks.items[number], leaves);
    }
}

static void drain_built_in(const struct player *player, struct simulator *simulator,
                           struct pool *pool, charge_list *charges)
{
    for (uint32_t number = IDLE_TASK + 1;
         simulator_reads_tasks(simulator) && number < player->tasks.count; number++) {
        struct simulated_task task;
        describe_task(player, number, &task);
        simulator_visit(simulator, &task);
    }
    simulator_drain(simulator, pool, charges);
}

static void note_peak(const struct player *player, const struct lane *lane, charge_list charges)
{
    double *peak = &player->study->out->variants.items[lane->variant].peak_billing;
    double available_ns = (double)(player->latest_ns - player->began_ns) * player->announcer.cpus;
    EACH(charge, charges)
        if (charge->pid && available_ns > 0)
            *peak = fmax(*peak, charge->values[0] / available_ns);
}

static void drain_lane(struct player *player, const struct lane *lane, const double *scales)
{
    SCOPED_POOL(pool);
    charge_list charges = {0};
    if (lane->emulator) {
        emulator_drain(lane->emulator, pool, &charges);
        note_peak(player, lane, charges);
    } else {
        drain_built_in(player, lane->simulator, pool, &charges);
    }

    for (size_t phase = 0; phase < player->phases; phase++)
        if (lane->phase == phase || lane->phase == EVERY_PHASE)
            describe_log_charges(player->tables[phase].log, player->study->scenario,
                                 player->study->counted, lane->variant, charges, scales);
}

/* Gives up the errors by interval, so that memory does not grow with a timeline's length. */
static void fold_if_long(struct player *player)
{
    size_t entries = 0;
    EACH_TABLE(table, player)
        entries += table->log->entries.count;
    if (entries < player->folded_entries + MOST_LOG_ENTRIES)
        return;
    player->folded_entries = 0;
    EACH_TABLE(table, player) {
        charge_log_fold(table->log);
        player->folded_entries += table->log->entries.count;
        EACH(task, table->tasks)
            task->entry = INDEX_NONE;
    }
    result_note(player->study->pool, &player->study->out->notes,
                "No error by interval or window for a round that is too long, at this many "
                "variants and phases, to keep every interval.");
}

/* `scales` is NULL where the timeline does not say how the counters were multiplexed. */
static void close_interval(struct player *player, uint64_t end_ns, const double *scales)
{
    lanes_finish(&player->lanes);
    EACH_TABLE(table, player)
        for (uint32_t number = IDLE_TASK + 1; number < player->tasks.count; number++)
            log_truth(player, table, number);
    EACH(lane, player->lanes.all)
        drain_lane(player, lane, scales);
    EACH_TABLE(table, player)
        charge_log_end_interval(table->log, (double)(end_ns - player->began_ns));
    fold_if_long(player);
}

static void drain_if_due(struct player *player, uint64_t now_ns)
{
    uint64_t interval_ns = player->study->scenario->interval_ns;
    if (!player->began_ns) {
        player->began_ns = now_ns;
        player->drain_ns = player->follows_marks ? UINT64_MAX : now_ns + interval_ns;
    }
    if (now_ns < player->drain_ns || player->follows_marks)
        return;
    /* A silence of several intervals counts as one. */
    player->drain_ns += (now_ns - player->drain_ns) / interval_ns * interval_ns;
    close_interval(player, player->drain_ns, NULL);
    player->drain_ns += interval_ns;
}

static void play_switch(struct player *player, const struct timeline_event *event)
{
    const struct timeline_task *prev = &player->timeline->tasks.items[event->task];
    if (event->time_ns >= player->drain_ns)
        drain_if_due(player, event->time_ns);
    if (event->time_ns > player->latest_ns)
        player->latest_ns = event->time_ns;
    player->has_marked_tail = false;

    struct simulated_switch *out = lanes_add_switch(&player->lanes);
    out->now_ns = event->time_ns;
    out->cpu = event->cpu;
    out->own_ns = player->own_ns;
    memcpy(out->readings, event->readings, sizeof out->readings);
    out->cgroup_id = prev->cgroup_id;
    describe_task(player, event->task, &out->prev);
    describe_task(player, event->next, &out->next);
    if (event->has_slice && prev->workload)
        player->study->out->timeline.slice_log2_counts.items[log2_bucket(event->slice_ns)]++;
    if (player->study->options.samples_work && player->timeline->switches % BLOCK_SWITCHES == 0)
        lanes_end_block(&player->lanes, player->began_ns, player->latest_ns);
}

static void set_cost(struct player *player, double program_ns)
{
    player->own_ns = (uint32_t)(UNBILLED_PART * program_ns);
    player->study->program_ns = program_ns;
}

/* A service is reported several times while it starts, before the round. The last report holds. */
static void set_starting_totals(struct player *player, uint32_t number)
{
    const struct timeline_task *task = &player->timeline->tasks.items[number];
    player->tasks.items[number].runtime_before_ns = task->totals[TOTAL_RUNTIME_NS];
    EACH_TABLE(table, player)
        memcpy(table->tasks.items[number].totals, task->totals, sizeof task->totals);
}

static void play_other(struct player *player, const struct timeline_event *event)
{
    if (event->kind == EVENT_EXISTING)
        set_starting_totals(player, event->task);
    if (event->kind == EVENT_EXIT)
        player->tasks.items[event->task].simulated.exited = true;
    if (event->kind == EVENT_JOIN || event->kind == EVENT_LEAVE)
        cross(player, event->task, event->kind == EVENT_LEAVE);
    if (event->kind == EVENT_COST && isnan(player->study->options.program_ns))
        set_cost(player, (double)event->program_ns);
    if (event->kind == EVENT_CGROUP) {
        player->has_cgroups = true;
        EACH_TABLE(table, player)
            charge_log_cgroup(table->log, event->cgroup_id)->name =
                pool_strdup(player->pool, event->cgroup_name);
    }
    if (event->kind == EVENT_INTERVAL && player->follows_marks) {
        close_interval(player, player->latest_ns, event->scales);
        player->has_marked_tail = true;
    }
}

/* A variant keeps totals only for the tasks that run. Truth has them for all. */
static bool check_size(const struct player *player, struct error *err)
{
    size_t variants = player->study->scenario->variants.count;
    size_t per_phase = MAX(player->tasks_run * variants, player->tasks.count);
    if (per_phase * player->phases <= TOTALS_LIMIT)
        return true;
    return REJECT(err,
                  "%s: its tasks, with %zu variants at %zu phases, are past the limit of %d for "
                  "tasks times variants times phases; give fewer --rates or --rounds",
                  player->timeline->path, variants, player->phases, TOTALS_LIMIT);
}

static bool follow_tasks(struct player *player, const struct timeline_event *event,
                         struct error *err)
{
    while (player->tasks.count < player->timeline->tasks.count) {
        admit_task(player);
        if (!check_size(player, err))
            return false;
    }
    if (event->kind != EVENT_SWITCH || player->tasks.items[event->task].has_run)
        return true;

    player->tasks.items[event->task].has_run = true;
    player->tasks_run++;
    return check_size(player, err);
}

/* It is asked once for each batch. */
static bool may_go_on(const struct player *player, struct error *err)
{
    uint64_t deadline_ns = player->study->options.deadline_ns;
    if (interrupt_requested())
        return FAIL(err, "interrupted");
    if (deadline_ns && clock_now_ns() > deadline_ns) {
        FAIL(err, "the replay did not fit the time limit");
        err->status = STATUS_INCONCLUSIVE;
        return false;
    }
    return lanes_check(&player->lanes, err);
}

static bool play(struct player *player, struct error *err)
{
    struct timeline_event event = {0};
    admit_task(player); /* every timeline begins with the idle task */
    repeats_begin_round(&player->study->repeats, player->timeline);
    while (event.kind != EVENT_END) {
        if (player->lanes.filling.count <= 1 && !may_go_on(player, err))
            return false;
        if (!timeline_next(player->timeline, &event, err))
            return false;
        if (!repeats_check(&player->study->repeats, player->timeline, &event, err))
            return false;
        if (!follow_tasks(player, &event, err))
            return false;
        if (player->lanes.has_objects && !announce(&player->announcer, &event, err))
            return false;

        if (event.kind == EVENT_SWITCH)
            play_switch(player, &event);
        else
            play_other(player, &event);
    }
    if (!player->has_marked_tail)
        close_interval(player, player->latest_ns, NULL);
    return true;
}

/* Only a tracer's text needs this: a recording ends with every task's total. */
static void warn_of_open_slices(const struct player *player, double true_ns)
{
    double open_ns = 0;
    for (size_t i = 0; player->timeline->wall_clock_only && i < TIMELINE_CPU_LIMIT; i++) {
        const struct timeline_cpu *cpu = &player->timeline->cpus[i];
        if (cpu->unbroken && cpu->running != IDLE_TASK)
            open_ns += (double)(player->latest_ns - cpu->since_ns);
    }
    if (open_ns > 0.01 * true_ns)
        result_note(player->study->pool, player->study->warnings,
                    "%.3g s of CPU time is left out, in slices that were still running when the "
                    "trace ended",
                    open_ns / 1e9);
}

static void score(struct player *player)
{
    const struct study *study = player->study;
    struct scenario_result *out = study->out;
    struct round_result round = {0};
    bool *chosen =
        memset(NEW_ARRAY(player->pool, bool, out->variants.count), true, out->variants.count);
    const struct scoring *scorings =
        describe_scorings(player->pool, study->scenario, study->counted, chosen);
    lanes_score(&player->lanes, player->timeline->switches);
    EACH_TABLE(table, player) {
        shape_blank(&round_shape, &round);
        round.round = (int64_t)out->rounds.count;
        round.wall_ns = (double)(player->latest_ns - player->began_ns);
        accuracy_score_round(study->pool, table->log, scorings, player->has_cgroups, &round, out);
        PUSH(study->pool, out->rounds, round);
    }
    warn_of_open_slices(player, round.cpu_ns);
}

bool player_scores(const struct study *study, const struct timeline *timeline)
{
    return !timeline->cut_off ||
           (isnan(study->out->timeline.count) && !study->options.more_paths.count);
}

bool player_play(struct study *study, struct timeline *timeline, struct error *err)
{
    SCOPED_POOL(pool);
    const struct scenario_result *recorded = timeline_scenario(timeline);
    struct player player = {
        .pool = pool,
        .study = study,
        .timeline = timeline,
        .tables = NEW_ARRAY(pool, struct task_table, study->scenario->rounds),
        .phases = study->scenario->rounds,
        .follows_marks = text_equal(recorded->timeline.source, SOURCE_RECORDED) &&
                         (double)study->scenario->interval_ns == recorded->interval_ns,
        .has_cgroups = text_equal(recorded->timeline.source, SOURCE_RECORDED),
    };
    study->program_ns = NAN;
    if (!isnan(study->options.program_ns))
        set_cost(&player, study->options.program_ns);
    EACH_TABLE(table, &player)
        *table = (struct task_table){.log = charge_log_new(pool, study->scenario->variants.count),
                                     .counted = study->counted,
                                     .begun = true};

    player.announcer = announcer_new(pool, timeline, &player.lanes);
    if (!lanes_begin(pool, study, player.announcer.cpus, &player.lanes, err))
        return false;

    if (!play(&player, err)) {
        lanes_wait(&player.lanes);
        return false;
    }
    lanes_finish(&player.lanes);
    if (!lanes_check(&player.lanes, err))
        return false;
    if (player_scores(study, timeline))
        score(&player);
    return true;
}
