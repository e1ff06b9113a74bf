#include "subject/replayed/emulator.h"

#include "base/random.h"
#include "interpreter/maps.h"
#include "subject/replayed/loading.h"

#include <math.h>

/* On all CPUs together. */
#define MOST_HEAD_START 4000000

/*
 * Nothing says where an object keeps its countdown, or whether each CPU has one. So each CPU first
 * plays a random number of switches from idle to idle, which take no time.
 */
static uint32_t *draw_head_starts(struct machine *machine, const struct variant_spec *spec,
                                  uint64_t random)
{
    uint32_t *counts = NEW_ARRAY(machine->pool, uint32_t, machine->cpus);
    double cycle = fmin(fmax(spec->rate + 1, spec->scale), (double)MOST_HEAD_START / machine->cpus);
    for (uint32_t cpu = 0; cpu < machine->cpus; cpu++)
        counts[cpu] = (uint32_t)random_below(&random, (size_t)fmax(cycle, 1));
    return counts;
}

struct emulator *emulator_new(struct pool *pool, const struct prepared_object *object,
                              struct emulator_options options, struct error *err)
{
    const struct variant_spec *spec = object->spec;
    struct machine *machine = machine_new(pool, options.machine);
    struct emulator *self = NEW(machine->pool, struct emulator);
    *self = (struct emulator){.object = object, .machine = machine};
    if (options.random_phase)
        self->head_starts = draw_head_starts(machine, spec, ~options.machine.seed);

    /* Where a cgroup is only noted beside the totals, a tracer's file can do without it. */
    bool has_cgroups = !options.contents.has_only_switches || spec->layout.cgroup_field;
    kernel_start(machine, (struct kernel_options){has_cgroups, options.takes_time});
    if (load_into(machine, object, options.contents.counter_count, err))
        return self;
    error_prefix(err, "%s", spec->name);
    return NULL;
}

static void take_head_start(struct emulator *self, struct simulated_switch idle)
{
    idle.prev = idle.next = (struct simulated_task){0};
    idle.own_ns = 0;
    for (uint32_t *left = &self->head_starts[idle.cpu]; *left > 0; --*left)
        kernel_switch(self->machine, &idle);
}

static void play_switch(struct emulator *self, const struct simulated_switch *event)
{
    if (self->head_starts && self->head_starts[event->cpu])
        take_head_start(self, *event);

    uint64_t calls = self->machine->helper_calls;
    kernel_switch(self->machine, event);
    self->switches++;
    if (self->machine->helper_calls != calls)
        self->acted_on = (self->acted_on ^ self->switches) * 0x100000001b3;
}

void emulator_run(struct emulator *emulator, const struct simulated_switch *switches, size_t count,
                  change_list changes)
{
    size_t played = 0;
    EACH(placed, changes) {
        while (played < placed->position)
            play_switch(emulator, &switches[played++]);
        kernel_change_task(emulator->machine, &placed->change);
    }
    while (played < count)
        play_switch(emulator, &switches[played++]);
}

bool emulator_check(const struct emulator *emulator, struct error *err)
{
    SCOPED_POOL(pool);
    const struct prepared_object *object = emulator->object;
    const struct fault *fault = &emulator->machine->fault;
    if (!fault->kind)
        return true;

    const struct linked_program *program = &object->programs.items[fault->program];
    const char *place = link_place_of(pool, &object->input, program, fault->at);
    if (fault->kind == FAULT_INVALID)
        return REJECT(err, "%s: %s: %s cannot go on: %s", object->spec->name, place, program->name,
                      fault->what);

    REJECT(err, "%s: %s: %s needs %s, which this timeline cannot supply", object->spec->name, place,
           program->name, fault->what);
    err->status = STATUS_INCONCLUSIVE;
    return false;
}

void emulator_drain(struct emulator *emulator, struct pool *pool, charge_list *charges)
{
    const struct prepared_object *object = emulator->object;
    const struct layout *layout = &object->spec->layout;
    if (object->spec->totals == TOTALS_NONE)
        return;

    struct machine *machine = emulator->machine;
    struct machine_map *map =
        machine->maps.items[link_map_position(object->input.object, layout->map)];
    while (map->keys.count) {
        uint32_t entry = map->keys.oldest;
        struct layout_entry stored = {.key = key_table_key(&map->keys, entry),
                                      .copies = map->copies};
        stored.values = map_value(machine, map, entry, &stored.stride);
        PUSH(pool, *charges, layout_charge(&object->places, stored));
        key_table_remove(&map->keys, entry);
    }
}
