/* Follows constants through a program's registers, to find the branches that it can never take. */
#include "interpreter/memory.h"
#include "interpreter/operations.h"

#define ARGUMENTS 0x3e

struct constants {
    bool is_reached;
    uint16_t known; /* a bit for each register */
    uint64_t values[ZERO_REGISTER + 1];
};

struct search {
    struct pool *pool;
    const struct machine *machine;
    const struct machine_program *program;
    struct constants *at_start; /* of each basic block */
    id_list changed;            /* the basic blocks to look at again */
};

/* Takes in one more path to the instruction `at`, which begins a basic block. */
static void arrive(struct search *self, uint32_t at, struct constants path)
{
    uint32_t block = self->program->code.flow->basic_block_of[at];
    struct constants *so_far = &self->at_start[block];
    path.is_reached = true;
    path.known |= REGISTER(ZERO_REGISTER);
    if (so_far->is_reached) {
        path.known &= so_far->known;
        for (int number = 0; number < REGISTER_COUNT; number++)
            if (path.values[number] != so_far->values[number])
                path.known &= (uint16_t)~REGISTER(number);
        if (path.known == so_far->known)
            return;
    }

    *so_far = path;
    PUSH(self->pool, self->changed, block);
}

#define RESULT_IN(width, name, value)                                                              \
    case DO_##name##_##width: {                                                                    \
        WITH_OPERANDS(width, destination, operand);                                                \
        return (uint##width##_t)(value);                                                           \
    }
#define RESULT(name, code, value) RESULT_IN(64, name, value) RESULT_IN(32, name, value)
#define TRUTH(name, code, condition) RESULT(name, code, (condition) != 0)

/* NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity) */
static uint64_t evaluate(uint8_t kind, uint64_t destination, uint64_t operand)
{
    switch (kind) {
        ARITHMETIC(RESULT)
        CONDITIONS(TRUTH)
    case DO_LOW_HALF:
        return (uint32_t)destination;
    default:
        return operand;
    }
}

static bool is_move(uint8_t kind)
{
    return kind == DO_MOV_64 || kind == DO_MOV_32 || kind == DO_MOVE_PAST_NEXT;
}

/* Of a calculation or a test. False if it depends on what is not constant. */
static bool find_value(const struct decoded *operation, const struct constants *now,
                       uint64_t *value)
{
    uint16_t needed = REGISTER(operation->source);
    if (!is_move(operation->kind))
        needed |= REGISTER(operation->destination);
    *value = evaluate(operation->kind, now->values[operation->destination],
                      now->values[operation->source] + operation->constant);
    return (now->known & needed) == needed;
}

static bool find_loaded(const struct machine *machine, const struct decoded *operation,
                        const struct constants *now, uint64_t *value)
{
    uint32_t size = 1U << (operation->kind - DO_LOAD_8) / (DO_LOAD_16 - DO_LOAD_8);
    uint64_t pointer = now->values[operation->source] + operation->offset;
    const struct region *region = &machine->regions[REGION_OF(pointer)];
    if (!(now->known & REGISTER(operation->source)) || !region->map || region->writable)
        return false;
    if (SLOT_OF(pointer) || !region->slots || OFFSET_OF(pointer) + size > region->readable)
        return false;

    *value = word_load(region->base + OFFSET_OF(pointer), size);
    return true;
}

static void step(struct search *self, uint32_t at, struct constants *now)
{
    const struct decoded *operation = &self->program->operations[at];
    const struct bpf_insn *insn = &self->program->code.flow->code.items[at];
    uint8_t kind = operation->kind;
    if (insn_has_target(insn) && !insn_is_jump(insn)) {
        struct constants callee = *now;
        callee.known &= kind == DO_CALL ? ARGUMENTS : 0;
        arrive(self, (uint32_t)(at + 1 + insn_distance(insn)), callee);
    }

    uint64_t value = 0;
    bool is_known = false;
    if (is_move(kind) || kind == DO_LOW_HALF || (kind >= DO_ADD_64 && kind <= DO_MOV_32))
        is_known = find_value(operation, now, &value);
    else if (kind == DO_LOAD_8 || kind == DO_LOAD_16 || kind == DO_LOAD_32 || kind == DO_LOAD_64)
        is_known = find_loaded(self->machine, operation, now, &value);

    now->known &= (uint16_t)~insn_changes(insn);
    if (is_known) {
        now->known |= REGISTER(operation->destination);
        now->values[operation->destination] = value;
    }
}

static void follow(struct search *self, uint32_t number)
{
    const struct flow *flow = self->program->code.flow;
    const struct basic_block *block = &flow->basic_blocks.items[number];
    struct constants now = self->at_start[number];
    const struct decoded *last = NULL;
    for (uint32_t at = block->start; at < block->end;) {
        last = &self->program->operations[at];
        step(self, at, &now);
        at = last->kind == DO_MOVE_PAST_NEXT || last->kind == DO_LOW_HALF
                 ? at + 2
                 : insn_next(flow->code, at);
    }

    uint64_t is_taken = 0;
    bool is_settled = last && last->kind >= DO_JEQ_64 && last->kind <= DO_JSLE_32 &&
                      find_value(last, &now, &is_taken);
    if (block->jumps != NOWHERE && (!is_settled || is_taken))
        arrive(self, flow->basic_blocks.items[block->jumps].start, now);
    if (block->follows != NOWHERE && (!is_settled || !is_taken))
        arrive(self, block->end, now);
}

bool *machine_kept(struct pool *pool, const struct machine *machine,
                   const struct machine_program *program)
{
    SCOPED_POOL(scope);
    size_t count = program->code.flow->basic_blocks.count;
    struct search self = {scope, machine, program, NEW_ARRAY(scope, struct constants, count), {0}};
    arrive(&self, 0, (struct constants){0});
    while (self.changed.count)
        follow(&self, self.changed.items[--self.changed.count]);

    bool *kept = NEW_ARRAY(pool, bool, count);
    for (size_t block = 0; block < count; block++)
        kept[block] = self.at_start[block].is_reached;
    return kept;
}
