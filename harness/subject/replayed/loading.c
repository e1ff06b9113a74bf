#include "subject/replayed/loading.h"

#include "base/text.h"
#include "interpreter/kernel.h"
#include "interpreter/maps.h"
#include "subject/counting/sizes.h"
#include "subject/object/object_maps.h"
#include "subject/object/roles.h"

#include <string.h>

static map_part_list variables_in(struct pool *pool, const struct linker_input *input,
                                  const struct bpf_map *map)
{
    map_part_list variables = {0};
    EACH(symbol, input->tables.symbols) {
        const char *section = tables_section(&input->tables, symbol->section)->name;
        if (symbol->size && *section == '.' &&
            bpf_object__find_map_by_name(input->object, section) == map)
            PUSH(pool, variables,
                 (struct map_part){symbol->name, (uint32_t)symbol->offset, (uint32_t)symbol->size});
    }
    return variables;
}

static bool add_map(struct machine *machine, const struct prepared_object *object,
                    struct bpf_map *map, size_t counter_count, struct error *err)
{
    const char *type_name = libbpf_bpf_map_type_str(bpf_map__type(map));
    size_t counter = object_maps_counter_of(object->input.object, object->spec, map, counter_count);
    struct map_definition definition = {.name = sizes_map_name(map),
                                        .type = bpf_map__type(map),
                                        .type_name = type_name ? type_name : "unknown",
                                        .key_size = bpf_map__key_size(map),
                                        .value_size = bpf_map__value_size(map),
                                        .max_entries = bpf_map__max_entries(map),
                                        .is_read_only = bpf_map__map_flags(map) & BPF_F_RDONLY_PROG,
                                        .grows = bpf_map__map_flags(map) & BPF_F_NO_PREALLOC,
                                        .counter =
                                            counter < counter_count ? (int)counter : NO_COUNTER};
    if (bpf_map__is_internal(map) && !definition.is_read_only)
        definition.parts = variables_in(machine->pool, &object->input, map);

    size_t size = 0;
    const char *initial = bpf_map__is_internal(map) ? bpf_map__initial_value(map, &size) : NULL;
    struct machine_map *added = machine_add_map(machine, definition, err);
    if (added && initial && size == definition.value_size)
        map_store(machine, added, (char[sizeof(uint32_t)]){0}, initial);
    return added != NULL;
}

static struct machine_map *map_named(const struct machine *machine,
                                     const struct prepared_object *object, const char *name)
{
    uint32_t position = link_map_position(object->input.object, name);
    return position == NOWHERE ? NULL : machine->maps.items[position];
}

static const struct machine_program *
program_named(const struct machine *machine, const struct prepared_object *object, const char *name)
{
    EACH(program, object->programs)
        if (text_equal(program->name, name))
            return machine->programs.items[program - object->programs.items];
    return NULL;
}

/* In bytes from the start of its definition, whose last member they are. */
static uint64_t offset_of_entries(const struct btf *btf, const char *table)
{
    int id = btf ? btf__find_by_name_kind(btf, table, BTF_KIND_VAR) : -1;
    id = id > 0 ? btf__resolve_type(btf, (uint32_t)id) : id;
    const struct btf_type *definition = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;
    if (!definition || !btf_is_struct(definition) || !btf_vlen(definition))
        return 0;
    return btf_member_bit_offset(definition, btf_vlen(definition) - 1U) / 8;
}

static void fill_own_tables(struct machine *machine, const struct prepared_object *object)
{
    const struct tables *tables = &object->input.tables;
    EACH(relocation, tables->relocations) {
        const struct symbol *table = tables_table_of(tables, relocation);
        if (!table || relocation->symbol >= tables->symbols.count)
            continue;

        struct machine_map *map = map_named(machine, object, table->name);
        const struct machine_program *program =
            program_named(machine, object, tables->symbols.items[relocation->symbol].name);
        uint64_t first =
            table->offset + offset_of_entries(object->input.annotations.btf, table->name);
        if (map && program)
            map_store_program(machine, map,
                              (uint32_t)((relocation->offset - first) / sizeof(uint64_t)), program);
    }
}

static bool put_entry(struct machine *machine, const struct prepared_object *object,
                      const char *name, const struct map_entry *entry, struct error *err)
{
    SCOPED_POOL(pool);
    struct machine_map *map = map_named(machine, object, name);
    const struct machine_program *program = program_named(machine, object, entry->program);
    struct encoded_entry encoded;
    if (!map || (entry->program && !program))
        return true;
    if (!object_maps_encode(pool, object->input.object, name, entry, &encoded, err))
        return false;

    uint32_t index = 0;
    if (program)
        memcpy(&index, encoded.key.data, sizeof index);
    int code = program ? map_store_program(machine, map, index, program)
                       : map_store(machine, map, encoded.key.data, encoded.value.data);
    return code == 0 ||
           REJECT(err, "it cannot hold an entry (%s); is its key within the map's size?",
                  strerror(-code));
}

static bool put_entries(struct machine *machine, const struct prepared_object *object,
                        struct error *err)
{
    EACH(setup, object->spec->setup.maps)
        EACH(entry, setup->entries)
            if (!put_entry(machine, object, setup->name, entry, err))
                return CONTEXT(err, "%s: map \"%s\"", setup->where, setup->name);
    return true;
}

bool load_into(struct machine *machine, const struct prepared_object *object, size_t counter_count,
               struct error *err)
{
    SCOPED_POOL(pool);
    struct bpf_map *map = NULL;
    if (!object_maps_size(pool, object->input.object, object->spec, machine->cpus, &(text_list){0},
                          err))
        return false;
    bpf_object__for_each_map(map, object->input.object)
        if (!add_map(machine, object, map, counter_count, err))
            return false;

    EACH(linked, object->programs) {
        const struct program_spec *about = spec_program(object->spec, linked->name);
        struct machine_program *program =
            machine_add_program(machine, (struct machine_code){&linked->flow, linked->gaps});
        if (roles_attaches(about))
            kernel_attach(machine, about->hook, program);
    }
    fill_own_tables(machine, object);
    return put_entries(machine, object, err);
}
