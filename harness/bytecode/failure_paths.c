/*
 * Walks the program as if no helper failed but where one has, and keeps track of which registers
 * and stack slots hold a helper's result. What the walk never comes to is reached only on failure.
 */
#include "bytecode/failure_paths.h"

#include "bytecode/helpers.h"

#define STACK_SLOTS 64
#define SLOT_BYTES 8

/* Each holds an enum failure_sign. */
struct results {
    bool visited;
    uint8_t of[REGISTER_COUNT + STACK_SLOTS];
};

struct walk {
    const struct flow *flow;
    const uint64_t *runs;
    struct results *at_start; /* of each basic block */
    struct results *at_exit;  /* of each function, by its first basic block */
    bool changed;
};

static void join(struct walk *walk, struct results *known, const struct results *path)
{
    if (!known->visited) {
        *known = *path;
        walk->changed = true;
    }
    for (size_t i = 0; i < sizeof known->of; i++) {
        if (known->of[i] != path->of[i] && known->of[i] != SIGN_NONE) {
            known->of[i] = SIGN_NONE;
            walk->changed = true;
        }
    }
}

/* The place in `results` of what a load or store addresses; NULL unless that is on the stack. */
static uint8_t *stack_slot(struct results *results, int base, int offset)
{
    if (base != BPF_REG_10 || offset >= 0 || offset < -STACK_SLOTS * SLOT_BYTES)
        return NULL;
    return &results->of[REGISTER_COUNT + (-offset - 1) / SLOT_BYTES];
}

/* A compiler widens an int by shifting it up and down again. */
static bool widens(const struct bpf_insn *insn)
{
    int operation = BPF_OP(insn->code);
    return BPF_SRC(insn->code) == BPF_K && insn->imm == 32 &&
           (operation == BPF_LSH || operation == BPF_RSH || operation == BPF_ARSH);
}

static uint32_t function_named_by(const struct flow *flow, uint32_t at)
{
    return flow->basic_block_of[at + 1 + insn_distance(&flow->code.items[at])];
}

static enum failure_sign value_written(const struct bpf_insn *insn, struct results *results)
{
    int kind = BPF_CLASS(insn->code);
    if (kind == BPF_LDX) {
        const uint8_t *slot = stack_slot(results, insn->src_reg, insn->off);
        return slot ? *slot : SIGN_NONE;
    }
    if (kind != BPF_ALU && kind != BPF_ALU64)
        return SIGN_NONE;
    if (BPF_OP(insn->code) == BPF_MOV && BPF_SRC(insn->code) == BPF_X)
        return results->of[insn->src_reg];
    return widens(insn) ? results->of[insn->dst_reg] : SIGN_NONE;
}

/* False if it calls a function that has not yet been seen to return. */
static bool step(struct walk *walk, uint32_t at, struct results *results)
{
    const struct bpf_insn *insn = &walk->flow->code.items[at];
    bool calls = insn->code == (BPF_JMP | BPF_CALL);
    enum failure_sign value = calls ? helper_called_by(insn).sign : value_written(insn, results);
    if (insn_has_target(insn) && !insn_is_jump(insn)) {
        uint32_t function = function_named_by(walk->flow, at);
        join(walk, &walk->at_start[function], &(struct results){.visited = true});
        if (calls && !walk->at_exit[function].visited)
            return false;
        if (calls)
            value = walk->at_exit[function].of[BPF_REG_0];
    }

    uint8_t *slot = stack_slot(results, insn->dst_reg, insn->off);
    if (slot && (BPF_CLASS(insn->code) == BPF_ST || BPF_CLASS(insn->code) == BPF_STX))
        *slot = insn->code == (BPF_STX | BPF_MEM | BPF_DW) ? results->of[insn->src_reg] : SIGN_NONE;

    for (int number = 0; number < REGISTER_COUNT; number++)
        if (insn_changes(insn) & REGISTER(number))
            results->of[number] = number == (calls ? BPF_REG_0 : insn->dst_reg) ? value : SIGN_NONE;
    return true;
}

enum on_success { GOES_EITHER_WAY, JUMPS, RUNS_ON };

/* Which way a jump goes if the helper whose result it tests has not failed. */
static enum on_success way_of(const struct bpf_insn *insn, const struct results *results)
{
    enum failure_sign sign = results->of[insn->dst_reg];
    int operation = BPF_OP(insn->code);
    if (!insn_is_jump(insn) || BPF_SRC(insn->code) != BPF_K || sign == SIGN_NONE)
        return GOES_EITHER_WAY;

    if (operation == BPF_JEQ || operation == BPF_JNE) {
        bool never_equal = sign == SIGN_NULL ? insn->imm == 0 : insn->imm < 0;
        bool always_equal = sign == SIGN_NONZERO && insn->imm == 0;
        if (!never_equal && !always_equal)
            return GOES_EITHER_WAY;
        return always_equal == (operation == BPF_JEQ) ? JUMPS : RUNS_ON;
    }

    if (sign == SIGN_NULL)
        return GOES_EITHER_WAY;
    if ((operation == BPF_JSLT && insn->imm <= 0) || (operation == BPF_JSLE && insn->imm < 0))
        return RUNS_ON;
    if ((operation == BPF_JSGE && insn->imm <= 0) || (operation == BPF_JSGT && insn->imm < 0))
        return JUMPS;
    return GOES_EITHER_WAY;
}

static void walk_basic_block(struct walk *walk, uint32_t number, uint32_t function)
{
    const struct flow *flow = walk->flow;
    const struct basic_block *basic_block = &flow->basic_blocks.items[number];
    struct results results = walk->at_start[number];
    uint32_t last = basic_block->start;
    for (uint32_t at = last; at < basic_block->end; at = insn_next(flow->code, at)) {
        if (!step(walk, at, &results))
            return;
        last = at;
    }

    enum on_success way = way_of(&flow->code.items[last], &results);
    if (flow->code.items[last].code == (BPF_JMP | BPF_EXIT))
        join(walk, &walk->at_exit[function], &results);
    if (basic_block->follows != NOWHERE && (way != JUMPS || walk->runs[basic_block->follows]))
        join(walk, &walk->at_start[basic_block->follows], &results);
    if (basic_block->jumps != NOWHERE && (way != RUNS_ON || walk->runs[basic_block->jumps]))
        join(walk, &walk->at_start[basic_block->jumps], &results);
}

bool *failure_paths(struct pool *pool, const struct flow *flow, const uint64_t *runs)
{
    SCOPED_POOL(scope);
    size_t count = flow->basic_blocks.count;
    struct walk walk = {flow, runs, NEW_ARRAY(scope, struct results, count),
                        NEW_ARRAY(scope, struct results, count), true};
    walk.at_start[0].visited = true;
    while (walk.changed) {
        walk.changed = false;
        for (uint32_t number = 0, function = 0; number < count; number++) {
            if (flow->basic_blocks.items[number].begins_function)
                function = number;
            if (walk.at_start[number].visited)
                walk_basic_block(&walk, number, function);
        }
    }

    bool *only_on_failure = NEW_ARRAY(pool, bool, count);
    for (size_t number = 0; number < count; number++)
        only_on_failure[number] = !walk.at_start[number].visited;
    return only_on_failure;
}
