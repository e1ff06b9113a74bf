#include "subject/object/survey.h"

#include "base/text.h"
#include "subject/object/tables.h"

#include <math.h>
#include <sha2.h>
#include <string.h>
#include <sys/param.h>

#define FINGERPRINT_DIGITS 16

struct survey {
    struct pool *pool; /* for what is kept */
    struct pool *scope;
    struct bpf_object *object;
    struct tables tables;
    bool writes_perf_buffers;
    text_list counter_arrays; /* the perf event arrays that some program reads */
};

/* One program's code, and all that it calls. */
struct walk {
    struct program_spec *program;
    SHA2_CTX hash;
    LIST(const struct symbol *) functions;
};

static void hash_bytes(struct walk *walk, const void *bytes, size_t size)
{
    SHA256Update(&walk->hash, bytes, size);
}

static void hash_text(struct walk *walk, const char *text)
{
    hash_bytes(walk, text, strlen(text) + 1);
}

/* A function is known by the order in which the walk came upon it, so moving it changes nothing. */
static void follow_call(struct survey *survey, struct walk *walk, size_t section, uint64_t offset)
{
    const struct symbol *function = tables_symbol_at(&survey->tables, section, offset);
    size_t number = 0;
    while (number < walk->functions.count && walk->functions.items[number] != function)
        number++;
    if (function && number == walk->functions.count)
        PUSH(survey->scope, walk->functions, function);
    hash_bytes(walk, &number, sizeof number);
}

static void hash_variable(struct walk *walk, const struct bpf_map *data,
                          const struct symbol *variable, uint64_t offset)
{
    size_t size = 0;
    const char *values = data ? bpf_map__initial_value((struct bpf_map *)data, &size) : NULL;
    uint64_t start = variable ? variable->offset : offset;
    uint64_t within = offset - start;
    hash_bytes(walk, &within, sizeof within);
    /* Only a string literal has no symbol. */
    if (values && start < size)
        hash_bytes(walk, values + start,
                   variable ? MIN(variable->size, size - start)
                            : strnlen(values + start, size - start));
}

/* Returns the name of the map, if that is what lies there. */
static const char *follow_address(struct survey *survey, struct walk *walk, size_t index,
                                  uint64_t offset)
{
    const struct section *section = tables_section(&survey->tables, index);
    const struct symbol *symbol = tables_symbol_at(&survey->tables, index, offset);
    if (section->has_code) {
        follow_call(survey, walk, index, offset);
        return NULL;
    }
    hash_text(walk, symbol ? symbol->name : "");
    const struct bpf_map *map = symbol && text_equal(section->name, ".maps")
                                    ? bpf_object__find_map_by_name(survey->object, symbol->name)
                                    : NULL;
    if (!map) {
        hash_variable(walk, bpf_object__find_map_by_name(survey->object, section->name), symbol,
                      offset);
        return NULL;
    }
    __u32 shape[] = {bpf_map__type(map), bpf_map__key_size(map), bpf_map__value_size(map),
                     bpf_map__max_entries(map), bpf_map__map_flags(map)};
    hash_bytes(walk, shape, sizeof shape);
    text_list_add_new(survey->pool, &walk->program->maps, symbol->name);
    return symbol->name;
}

static void note_helper(struct survey *survey, int helper, const char *first_argument)
{
    if (helper == BPF_FUNC_perf_event_output)
        survey->writes_perf_buffers = true;
    if (first_argument &&
        (helper == BPF_FUNC_perf_event_read || helper == BPF_FUNC_perf_event_read_value))
        text_list_add_new(survey->scope, &survey->counter_arrays, first_argument);
}

static void walk_function(struct survey *survey, struct walk *walk, const struct symbol *function)
{
    struct bytes code = tables_section(&survey->tables, function->section)->content;
    uint64_t end = MIN(function->offset + function->size, code.size);
    const char *first_argument = NULL;
    struct bpf_insn insn;
    for (uint64_t at = function->offset; at < end && end - at >= sizeof insn; at += sizeof insn) {
        memcpy(&insn, code.data + at, sizeof insn);
        const struct symbol *target = tables_target_of(&survey->tables, function->section, at);
        bool calls = insn.code == (BPF_JMP | BPF_CALL);
        uint64_t jump = (uint64_t)(((int64_t)insn.imm + 1) * (int64_t)sizeof insn);
        if (target && !target->section) {
            hash_text(walk, target->name);
            walk->program->defers_work |= text_starts(target->name, "bpf_wq_") ||
                                          text_starts(target->name, "bpf_task_work_schedule");
        } else if (calls && insn.src_reg == BPF_PSEUDO_CALL) {
            follow_call(survey, walk, target ? target->section : function->section,
                        (target ? target->offset : at) + jump);
            insn.imm = 0;
        } else if (target) {
            const char *map =
                follow_address(survey, walk, target->section, target->offset + (uint32_t)insn.imm);
            first_argument = insn.dst_reg == BPF_REG_1 ? map : first_argument;
            insn.imm = 0;
        } else if (calls) {
            note_helper(survey, insn.imm, first_argument);
            walk->program->defers_work |=
                insn.imm == BPF_FUNC_timer_start || insn.imm == BPF_FUNC_timer_set_callback;
        }
        hash_bytes(walk, &insn, sizeof insn);
    }
}

/* The tables of tail calls that the object itself puts the function in. */
static void find_tables(const struct survey *survey, const struct symbol *function,
                        struct program_spec *program)
{
    EACH(relocation, survey->tables.relocations) {
        if (relocation->symbol != (size_t)(function - survey->tables.symbols.items))
            continue;
        const struct symbol *table = tables_table_of(&survey->tables, relocation);
        if (table)
            text_list_add_new(survey->pool, &program->tables, table->name);
    }
}

static void survey_program(struct survey *survey, struct program_spec *program)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    struct walk walk = {.program = program};
    SHA256Init(&walk.hash);
    hash_text(&walk, program->section);
    const struct symbol *function = tables_function(&survey->tables, program->name);
    if (function) {
        PUSH(survey->scope, walk.functions, function);
        find_tables(survey, function, program);
    }
    for (size_t i = 0; i < walk.functions.count; i++)
        walk_function(survey, &walk, walk.functions.items[i]);
    program->fingerprint =
        pool_printf(survey->pool, "%.*s", FINGERPRINT_DIGITS, SHA256End(&walk.hash, digest));
}

static bool fills_up(const struct bpf_map *map)
{
    static const enum bpf_map_type types[] = {BPF_MAP_TYPE_HASH,     BPF_MAP_TYPE_PERCPU_HASH,
                                              BPF_MAP_TYPE_LRU_HASH, BPF_MAP_TYPE_LRU_PERCPU_HASH,
                                              BPF_MAP_TYPE_LPM_TRIE, BPF_MAP_TYPE_STACK_TRACE,
                                              BPF_MAP_TYPE_QUEUE,    BPF_MAP_TYPE_STACK,
                                              BPF_MAP_TYPE_ARRAY,    BPF_MAP_TYPE_PERCPU_ARRAY};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bpf_map__type(map) == types[i])
            return true;
    return false;
}

static void survey_maps(struct survey *survey, struct variant_spec *spec)
{
    struct bpf_map *map = NULL;
    spec->map_names = spec->perf_buffers = (text_list){0};
    spec->largest_map_entries = 0;
    for (size_t i = 0; i < COUNTER_MAX; i++)
        if (spec->layout.event_arrays[i])
            PUSH(survey->scope, survey->counter_arrays, spec->layout.event_arrays[i]);
    bpf_object__for_each_map(map, survey->object) {
        const char *name = bpf_map__name(map);
        if (!bpf_map__is_internal(map))
            text_list_add_new(survey->pool, &spec->map_names, name);
        if (fills_up(map))
            spec->largest_map_entries = fmax(spec->largest_map_entries, bpf_map__max_entries(map));
        if (bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY && survey->writes_perf_buffers &&
            !text_list_has(survey->counter_arrays, name))
            text_list_add_new(survey->pool, &spec->perf_buffers, name);
    }
}

void survey_object(struct pool *pool, struct bytes image, struct bpf_object *object,
                   struct variant_spec *spec)
{
    SCOPED_POOL(scope);
    struct survey survey = {
        .pool = pool, .scope = scope, .object = object, .tables = tables_read(scope, image)};
    struct bpf_program *found = NULL;
    spec->programs = (program_spec_list){0};
    bpf_object__for_each_program(found, object) {
        struct program_spec *program = ADD(pool, spec->programs);
        program->name = pool_strdup(pool, bpf_program__name(found));
        program->section = pool_strdup(pool, bpf_program__section_name(found));
        program->hook = hook_of(program->section);
        survey_program(&survey, program);
    }
    survey_maps(&survey, spec);
}
