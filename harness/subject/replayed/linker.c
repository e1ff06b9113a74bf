#include "subject/replayed/linker.h"

#include "base/text.h"
#include "subject/replayed/relocate_field.h"

#include <string.h>

#define INSN_BYTES sizeof(struct bpf_insn)
#define WIDE_LOAD (BPF_LD | BPF_IMM | BPF_DW)
/* As in the kernel. */
#define MOST_INSNS 1000000
#define MOST_FUNCTIONS 256

struct placed_function {
    const struct symbol *symbol;
    uint32_t start;
};

struct linker {
    struct pool *pool;
    struct pool *scope;
    const struct linker_input *input;
    struct linked_program *program;
    LIST(struct placed_function) functions;
    code_list code;
    struct error *err;
};

uint32_t link_map_position(struct bpf_object *object, const char *name)
{
    const struct bpf_map *wanted = bpf_object__find_map_by_name(object, name);
    const struct bpf_map *map = NULL;
    uint32_t position = 0;
    bpf_object__for_each_map(map, object) {
        if (map == wanted)
            return position;
        position++;
    }
    return NOWHERE;
}

/* Appends it, unless it has been already. */
static bool place(struct linker *self, const struct symbol *function, uint32_t *start)
{
    EACH(placed, self->functions) {
        *start = placed->start;
        if (placed->symbol == function)
            return true;
    }

    const struct section *section =
        tables_section(&self->input->tables, function ? function->section : 0);
    if (!function || !section->has_code || function->offset > section->content.size ||
        function->size > section->content.size - function->offset || function->size < INSN_BYTES)
        return REJECT(self->err, "a call leads to no function");
    if (self->code.count + function->size / INSN_BYTES > MOST_INSNS ||
        self->functions.count == MOST_FUNCTIONS)
        return REJECT(self->err, "it is past the limit of %d instructions, or of %d functions",
                      MOST_INSNS, MOST_FUNCTIONS);

    size_t count = function->size / INSN_BYTES;
    *start = (uint32_t)self->code.count;
    PUSH(self->scope, self->functions, (struct placed_function){function, *start});
    memcpy(EXTEND(self->scope, self->code, count), section->content.data + function->offset,
           count * INSN_BYTES);
    return true;
}

static bool link_function(struct linker *self, uint32_t at, size_t section, uint64_t offset)
{
    const struct symbol *function = tables_symbol_at(&self->input->tables, section, offset);
    uint32_t start = 0;
    if (!place(self, function && function->offset == offset ? function : NULL, &start))
        return false;

    struct bpf_insn *insn = &self->code.items[at];
    insn->imm = (int32_t)start - (int32_t)at - 1;
    insn->src_reg = insn->code == WIDE_LOAD ? BPF_PSEUDO_FUNC : BPF_PSEUDO_CALL;
    return true;
}

static bool link_address(struct linker *self, uint32_t at, const struct symbol *target)
{
    const struct tables *tables = &self->input->tables;
    const struct section *section = tables_section(tables, target->section);
    struct bpf_insn *insn = &self->code.items[at];
    uint64_t offset = target->offset + (uint32_t)insn->imm;
    if (section->has_code)
        return link_function(self, at, target->section, offset);

    const struct symbol *map = text_equal(section->name, ".maps")
                                   ? tables_symbol_at(tables, target->section, offset)
                                   : NULL;
    uint32_t position = link_map_position(self->input->object, map ? map->name : section->name);
    if (position == NOWHERE)
        return REJECT(self->err, "it refers to the section \"%s\", which holds no map or variable",
                      section->name);

    insn->src_reg = map ? BPF_PSEUDO_MAP_FD : BPF_PSEUDO_MAP_VALUE;
    insn->imm = (int32_t)position;
    insn[1].imm = map ? 0 : (int32_t)offset;
    return true;
}

static void add_gap(struct linker *self, uint32_t at, const char *what)
{
    if (what)
        PUSH(self->pool, self->program->gaps, (struct gap){at, what});
}

/* `offset` is the instruction's own, in bytes of its section. */
static bool link_insn(struct linker *self, uint32_t at, size_t section, uint64_t offset)
{
    const struct annotations *annotations = &self->input->annotations;
    const struct symbol *target = tables_target_of(&self->input->tables, section, offset);
    struct bpf_insn *insn = &self->code.items[at];
    bool calls = insn->code == (BPF_JMP | BPF_CALL);
    struct bpf_line_info line;
    struct bpf_core_relo field;
    if (annotations_line(annotations, section, offset, &line)) {
        line.insn_off = at;
        PUSH(self->pool, self->program->lines, line);
    }
    if (annotations_field(annotations, section, offset, &field))
        add_gap(self, at, relocate_field(self->pool, annotations->btf, field, insn));

    if (target && !target->section) {
        insn->src_reg = calls ? BPF_PSEUDO_KFUNC_CALL : 0;
        add_gap(self, at, pool_printf(self->pool, "the kernel's %s", target->name));
        return true;
    }
    if (calls && insn->src_reg == BPF_PSEUDO_CALL) {
        uint64_t jump = (uint64_t)((int64_t)insn->imm + 1) * INSN_BYTES;
        return target ? link_function(self, at, target->section, target->offset + jump)
                      : link_function(self, at, section, offset + jump);
    }
    if (target && (insn->code != WIDE_LOAD || at + 1 == self->code.count))
        return REJECT(self->err, "instruction %u cannot take an address", at);
    return !target || link_address(self, at, target);
}

bool link_program(struct pool *pool, const struct linker_input *input, const char *name,
                  struct linked_program *program, struct error *err)
{
    SCOPED_POOL(scope);
    struct linker self = {
        .pool = pool, .scope = scope, .input = input, .program = program, .err = err};
    uint32_t start = 0;
    *program = (struct linked_program){.name = name};
    if (!place(&self, tables_function(&input->tables, name), &start))
        return false;

    /* The list grows as calls are found. */
    for (size_t i = 0; i < self.functions.count; i++) {
        struct placed_function function = self.functions.items[i];
        for (uint32_t own = 0; own < function.symbol->size / INSN_BYTES; own++)
            if (!link_insn(&self, function.start + own, function.symbol->section,
                           function.symbol->offset + own * INSN_BYTES))
                return false;
    }
    return flow_build(pool, self.code, (offset_list){0}, &program->flow, err);
}

const char *link_place_of(struct pool *pool, const struct linker_input *input,
                          const struct linked_program *program, uint32_t at)
{
    const struct bpf_line_info *found = NULL;
    EACH(line, program->lines)
        if (BPF_LINE_INFO_LINE_NUM(line->line_col) && (line->insn_off <= at || !found))
            found = line;

    const char *file =
        found ? btf__name_by_offset(input->annotations.btf, found->file_name_off) : NULL;
    if (!file)
        return pool_printf(pool, "instruction %u", at);
    return pool_printf(pool, "%s:%u", basename(file), BPF_LINE_INFO_LINE_NUM(found->line_col));
}
