#include "subject/replayed/tally.h"

#include "base/text.h"
#include "bytecode/rewriter.h"
#include "interpreter/maps.h"
#include "subject/counting/census.h"

#include <stdlib.h>
#include <string.h>

struct tallied_program {
    struct program_result *out; /* NULL for one that is only in a table that nothing uses */
    struct work_sites *sites;
    size_t word_count;
    uint64_t *totals;
    uint64_t *taken; /* from this load */
};

struct tallied_map {
    struct map_looks looks;
    uint64_t writes; /* at the last look */
};

struct tally_of_work {
    struct pool *pool;
    struct pool *result_pool;
    struct variant_result *variant;
    LIST(struct tallied_program) programs;
    struct tallied_map *maps;
    move_list moves; /* in all, and not for each switch */
    double switches;
};

static void add_program(struct tally_of_work *self, const struct emulator *emulator, size_t number)
{
    const struct linked_program *linked = &emulator->object->programs.items[number];
    struct program_result *out = result_program(self->variant, linked->name);
    struct tallied_program *program = ADD(self->pool, self->programs);
    if (!program_takes_part(out))
        return;

    struct site_sources sources = {.flow = &linked->flow,
                                   .kept = machine_kept(self->pool, emulator->machine,
                                                        emulator->machine->programs.items[number]),
                                   .outcomes = rewrite_outcomes(self->pool, &linked->flow),
                                   .is_attached = text_equal(out->role, ROLE_ATTACHED),
                                   .lines = linked->lines,
                                   .object = emulator->object->input.object,
                                   .names_maps_by_position = true};
    size_t count = rewrite_word_count(&linked->flow);
    *program = (struct tallied_program){
        out, work_sites_new(self->pool, &sources, self->result_pool, &out->work), count,
        NEW_ARRAY(self->pool, uint64_t, count), NEW_ARRAY(self->pool, uint64_t, count)};

    out->size.instructions = 0;
    EACH(line, out->work.lines)
        out->size.instructions += line->kept;
}

struct tally_of_work *tally_new(struct pool *pool, const struct emulator *first,
                                struct pool *result_pool, struct variant_result *variant)
{
    struct tally_of_work *self = NEW(pool, struct tally_of_work);
    *self = (struct tally_of_work){
        pool, result_pool, variant,
        .maps = NEW_ARRAY(pool, struct tallied_map, first->machine->maps.count)};
    for (size_t number = 0; number < first->object->programs.count; number++)
        add_program(self, first, number);

    EACH(map, first->machine->maps) {
        const struct map_definition *own = &(*map)->definition;
        PUSH(result_pool, variant->maps,
             (struct map_result){pool_strdup(result_pool, own->name), own->type_name, own->key_size,
                                 own->value_size, own->max_entries, .bytes = NAN,
                                 .use = spec_map_use(first->object->spec, own->name), NAN, NAN,
                                 NAN});
    }
    return self;
}

/* Of an array, as far as its last entry that is not zero. */
static double entries_used(const struct machine_map *map)
{
    if (map->kind != MAP_ARRAY)
        return map->most_entries;

    size_t filled = map->values.count;
    while (filled && !map->values.items[filled - 1])
        filled--;
    return filled ? ceil((double)filled * map->definition.max_entries / (double)map->values.count)
                  : 0;
}

void tally_take(struct tally_of_work *tally, const struct emulator *emulator,
                struct work_sample like, work_sample_list *samples)
{
    const struct machine *machine = emulator->machine;
    EACH(program, tally->programs) {
        SCOPED_POOL(pool);
        if (!program->out)
            continue;

        uint64_t *lately =
            machine_counts(pool, machine->programs.items[program - tally->programs.items]);
        for (size_t word = 0; word < program->word_count; word++) {
            lately[word] -= program->taken[word];
            program->taken[word] += lately[word];
            program->totals[word] += lately[word];
        }
        like.variant = tally->variant->name;
        like.program = program->out->name;
        if (samples)
            PUSH(tally->result_pool, *samples, work_sites_sample(program->sites, lately, like));
    }

    for (size_t number = 0; number < machine->maps.count; number++) {
        const struct machine_map *map = machine->maps.items[number];
        struct tallied_map *own = &tally->maps[number];
        struct map_look look = {map->writes != own->writes, map->keys.count, .used = NAN};
        census_note(tally->pool, &own->looks, look, &tally->variant->maps.items[number]);
        own->writes = map->writes;
    }
}

static void add_moves(struct tally_of_work *self, const char *name, uint64_t count)
{
    if (!count)
        return;
    EACH(known, self->moves) {
        if (text_equal(known->name, name)) {
            known->lines += (double)count;
            return;
        }
    }
    PUSH(self->pool, self->moves,
         (struct line_moves){pool_strdup(self->result_pool, name), (double)count});
}

static void take_maps(struct tally_of_work *self, const struct machine *machine)
{
    struct variant_result *variant = self->variant;
    variant->map_bytes = 0;
    for (size_t number = 0; number < machine->maps.count; number++) {
        const struct machine_map *map = machine->maps.items[number];
        map_part_list parts = map->definition.parts;
        for (size_t part = 0; part <= parts.count; part++)
            add_moves(self, part < parts.count ? parts.items[part].name : map->definition.name,
                      map->moves[part]);

        struct map_result *out = &variant->maps.items[number];
        out->bytes = fmax(out->bytes, map_kernel_bytes(map));
        out->most_entries = fmax(out->most_entries, entries_used(map));
        variant->map_bytes += out->bytes;
        self->maps[number] = (struct tallied_map){0};
    }
}

static int most_first(const void *left, const void *right)
{
    const struct line_moves *first = left;
    const struct line_moves *second = right;
    if (first->lines != second->lines)
        return first->lines < second->lines ? 1 : -1;
    return strcmp(first->name, second->name);
}

static void publish_moves(const struct tally_of_work *self)
{
    struct variant_result *variant = self->variant;
    variant->moves.count = 0;
    variant->work.moved_lines = 0;
    EACH(moves, self->moves) {
        PUSH(self->result_pool, variant->moves,
             (struct line_moves){moves->name, moves->lines / self->switches});
        variant->work.moved_lines += moves->lines / self->switches;
    }
    if (variant->moves.count)
        qsort(variant->moves.items, variant->moves.count, sizeof *variant->moves.items, most_first);
}

void tally_end_load(struct tally_of_work *tally, const struct emulator *emulator)
{
    struct replay_work *whole = &tally->variant->work;
    tally->switches += (double)emulator->switches;
    whole->instructions = whole->helper_calls = 0;
    EACH(program, tally->programs) {
        if (!program->out)
            continue;
        struct work_sample total =
            work_sites_sample(program->sites, program->totals, (struct work_sample){0});
        whole->instructions += total.instructions / tally->switches;
        whole->helper_calls += total.helper_calls / tally->switches;
        work_sites_update(program->sites, program->totals, program->totals, &program->out->work);
        memset(program->taken, 0, program->word_count * sizeof *program->taken);
    }

    take_maps(tally, emulator->machine);
    publish_moves(tally);
}
