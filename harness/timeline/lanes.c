#include "timeline/lanes.h"

#include "base/random.h"

#include <sys/param.h>

/* A batch fits a CPU's cache, or is larger where threads must start for it. */
#define SMALL_BATCH 128
#define LARGE_BATCH 16384
/* For the maps of all lanes together. */
#define MAP_BYTES_LIMIT ((uint64_t)4 << 30)

static bool samples(const struct study *study, size_t variant)
{
    const struct prepared_object *object = study->objects[variant].prepared;
    return object ? prepared_samples(object)
                  : simulator_samples(&study->scenario->variants.items[variant]);
}

static uint64_t bytes_for_each_object(const struct study *study)
{
    uint64_t loads = 0;
    for (size_t variant = 0; variant < study->scenario->variants.count; variant++)
        if (study->objects[variant].prepared)
            loads += samples(study, variant) ? study->scenario->rounds : 1;
    return MAP_BYTES_LIMIT / MAX(loads, 1);
}

/* An object's first phase starts as a fresh load does, and gives its work. */
static bool is_counted(const struct lane *lane)
{
    return lane->emulator && (lane->phase == 0 || lane->phase == EVERY_PHASE);
}

static bool add_lane(struct lanes *self, size_t variant, size_t phase,
                     struct machine_options machine, struct error *err)
{
    const struct study *study = self->study;
    const struct variant_spec *spec = &study->scenario->variants.items[variant];
    struct studied_object *object = &study->objects[variant];
    struct lane *lane = ADD(self->pool, self->all);
    lane->variant = variant;
    lane->phase = samples(study, variant) ? phase : EVERY_PHASE;
    if (!object->prepared) {
        struct simulator_options options = {
            study->counted.count, machine.seed, study->scenario->by_thread,
            study->scenario->rounds > 1 || study->out->rounds.count};
        lane->simulator = simulator_new(self->pool, spec, options);
        return true;
    }

    /* The cost that a timeline holds is that of our model of Kepler. */
    struct emulator_options options = {machine, study->contents, .random_phase = phase > 0,
                                       .takes_time =
                                           spec->is_kepler || !isnan(study->options.program_ns)};
    options.machine.tracks_lines = phase == 0;
    lane->emulator = emulator_new(self->pool, object->prepared, options, err);
    if (!lane->emulator)
        return false;

    self->has_objects = true;
    if (!object->tally && !study->options.skips_work)
        object->tally = tally_new(study->scope, lane->emulator, study->pool,
                                  &study->out->variants.items[variant]);
    return true;
}

/* All variants get the same seed in one phase, so adding one changes no other's figures. */
bool lanes_begin(struct pool *pool, struct study *study, uint32_t cpus, struct lanes *lanes,
                 struct error *err)
{
    struct machine_options machine = {.cpus = cpus, .most_bytes = bytes_for_each_object(study)};
    *lanes = (struct lanes){.pool = pool, .study = study, .handed_over = NEW(pool, struct batch)};
    for (size_t phase = 0; phase < study->scenario->rounds; phase++) {
        machine.seed = random_next(&study->random);
        for (size_t variant = 0; variant < study->scenario->variants.count; variant++)
            if ((phase == 0 || samples(study, variant)) &&
                !add_lane(lanes, variant, phase, machine, err))
                return false;
    }

    lanes->helpers = MIN(lanes->all.count, MAX(study->options.threads, 1) - 1);
    lanes->batch_size = lanes->helpers || lanes->has_objects ? LARGE_BATCH : SMALL_BATCH;
    lanes->filling.lanes = lanes->handed_over->lanes = lanes->all.items;
    lanes->filling.switches = NEW_ARRAY(pool, struct simulated_switch, lanes->batch_size);
    lanes->handed_over->switches = NEW_ARRAY(pool, struct simulated_switch, lanes->batch_size);
    return true;
}

static void run_lane(void *context, size_t number)
{
    const struct batch *batch = context;
    const struct lane *lane = &batch->lanes[number];
    if (lane->emulator)
        emulator_run(lane->emulator, batch->switches, batch->count, batch->changes);
    else
        simulator_run(lane->simulator, batch->switches, batch->count);
}

void lanes_wait(struct lanes *lanes)
{
    parallel_finish(lanes->running);
    lanes->running = NULL;
    for (size_t i = 0; lanes->has_objects && !lanes->faulty && i < lanes->all.count; i++)
        if (lanes->all.items[i].emulator && lanes->all.items[i].emulator->machine->fault.kind)
            lanes->faulty = lanes->all.items[i].emulator;
}

void lanes_hand_over(struct lanes *lanes)
{
    lanes_wait(lanes);
    struct batch spare = *lanes->handed_over;
    *lanes->handed_over = lanes->filling;
    lanes->filling = spare;
    lanes->filling.count = lanes->filling.changes.count = 0;
    lanes->running = parallel_start(lanes->helpers, lanes->all.count, run_lane, lanes->handed_over);
}

void lanes_finish(struct lanes *lanes)
{
    lanes_hand_over(lanes);
    lanes_wait(lanes);
}

bool lanes_check(const struct lanes *lanes, struct error *err)
{
    return !lanes->faulty || emulator_check(lanes->faulty, err);
}

void lanes_add_change(struct lanes *lanes, struct task_change change)
{
    if (lanes->filling.changes.count == lanes->batch_size)
        lanes_hand_over(lanes);
    PUSH(lanes->pool, lanes->filling.changes, (struct placed_change){lanes->filling.count, change});
}

static struct tally_of_work *tally_of(const struct lanes *self, const struct lane *lane)
{
    return is_counted(lane) ? self->study->objects[lane->variant].tally : NULL;
}

void lanes_end_block(struct lanes *lanes, uint64_t began_ns, uint64_t ended_ns)
{
    uint64_t wall_ns = ended_ns - MAX(began_ns, lanes->block_began_ns);
    struct work_sample like = {.block = lanes->blocks++, .wall_ns = (double)wall_ns};
    lanes->block_began_ns = ended_ns;
    lanes_finish(lanes);
    EACH(lane, lanes->all)
        if (tally_of(lanes, lane))
            tally_take(tally_of(lanes, lane), lane->emulator, like,
                       &lanes->study->out->work_samples);
}

void lanes_score(struct lanes *lanes, uint64_t switches)
{
    struct scenario_result *out = lanes->study->out;
    EACH(variant, out->variants)
        accumulate(&variant->work.calls, (double)switches);

    EACH(lane, lanes->all) {
        struct replay_work *work = &out->variants.items[lane->variant].work;
        if (lane->simulator)
            accumulate(
                &work->counter_reads,
                (double)simulator_counter_reads(lane->simulator) /
                    (lane->phase == EVERY_PHASE ? 1 : (double)lanes->study->scenario->rounds));
        if (!is_counted(lane))
            continue;

        accumulate(&work->counter_reads, (double)kernel_counter_reads(lane->emulator->machine));
        work->acted_on ^= lane->emulator->acted_on;
        if (tally_of(lanes, lane)) {
            tally_take(tally_of(lanes, lane), lane->emulator, (struct work_sample){0}, NULL);
            tally_end_load(tally_of(lanes, lane), lane->emulator);
        }
    }
}
