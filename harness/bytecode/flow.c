#include "bytecode/flow.h"

#include <string.h>

#define WIDE_LOAD (BPF_LD | BPF_IMM | BPF_DW)
#define CALL (BPF_JMP | BPF_CALL)
#define EXIT (BPF_JMP | BPF_EXIT)
#define LONG_JUMP (BPF_JMP32 | BPF_JA)
/* These are newer than some of the headers that this is built with. */
#define MAY_GOTO 0xe0
#define LOAD_ACQUIRE 0x100

#define ARGUMENTS ((uint16_t)0x3e)
#define CALL_CLOBBERS ((uint16_t)0x3f)

uint32_t insn_next(code_list code, uint32_t at)
{
    return at + 1 + (code.items[at].code == WIDE_LOAD);
}

bool insn_is_jump(const struct bpf_insn *insn)
{
    return (BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32) &&
           insn->code != CALL && insn->code != EXIT;
}

bool insn_calls_kernel(const struct bpf_insn *insn)
{
    return insn->code == CALL && insn->src_reg != BPF_PSEUDO_CALL;
}

bool insn_has_target(const struct bpf_insn *insn)
{
    return insn_is_jump(insn) || (insn->code == CALL && insn->src_reg == BPF_PSEUDO_CALL) ||
           (insn->code == WIDE_LOAD && insn->src_reg == BPF_PSEUDO_FUNC);
}

static bool has_short_distance(const struct bpf_insn *insn)
{
    return insn_is_jump(insn) && insn->code != LONG_JUMP;
}

int64_t insn_distance(const struct bpf_insn *insn)
{
    return has_short_distance(insn) ? insn->off : insn->imm;
}

bool insn_set_distance(struct bpf_insn *insn, int64_t distance)
{
    if (has_short_distance(insn))
        insn->off = (__s16)distance;
    else
        insn->imm = (__s32)distance;
    return insn_distance(insn) == distance;
}

bool insn_is_atomic(const struct bpf_insn *insn)
{
    return BPF_CLASS(insn->code) == BPF_STX && BPF_MODE(insn->code) == BPF_ATOMIC;
}

struct access {
    uint16_t reads;
    uint16_t writes;
    uint16_t clobbers; /* hold nothing afterwards, unless written */
};

static struct access atomic_access(const struct bpf_insn *insn)
{
    uint16_t both = REGISTER(insn->dst_reg) | REGISTER(insn->src_reg);
    if (insn->imm == LOAD_ACQUIRE)
        return (struct access){REGISTER(insn->src_reg), REGISTER(insn->dst_reg), 0};
    if (insn->imm == BPF_CMPXCHG)
        return (struct access){both | REGISTER(0), REGISTER(0), 0};
    return (struct access){both, insn->imm & BPF_FETCH ? REGISTER(insn->src_reg) : 0, 0};
}

/* A call is taken to read all five arguments, since how many it has is not written in it. */
static struct access access_of(const struct bpf_insn *insn)
{
    uint16_t destination = REGISTER(insn->dst_reg);
    uint16_t source = REGISTER(insn->src_reg);
    uint16_t operand = BPF_SRC(insn->code) == BPF_X ? source : 0;
    int operation = BPF_OP(insn->code);
    switch (BPF_CLASS(insn->code)) {
    case BPF_ALU:
    case BPF_ALU64:
        return (struct access){(operation == BPF_MOV ? 0 : destination) |
                                   (operation == BPF_END ? 0 : operand),
                               destination, 0};
    case BPF_LD:
        return insn->code == WIDE_LOAD
                   ? (struct access){0, destination, 0}
                   : (struct access){REGISTER(6) | source, REGISTER(0), CALL_CLOBBERS};
    case BPF_LDX:
        return (struct access){source, destination, 0};
    case BPF_ST:
        return (struct access){destination, 0, 0};
    case BPF_STX:
        return insn_is_atomic(insn) ? atomic_access(insn)
                                    : (struct access){destination | source, 0, 0};
    default:
        if (!insn_is_jump(insn))
            return insn->code == CALL ? (struct access){ARGUMENTS, REGISTER(0), CALL_CLOBBERS}
                                      : (struct access){REGISTER(0), 0, 0};
        return (struct access){
            operation == BPF_JA || operation == MAY_GOTO ? 0 : destination | operand, 0, 0};
    }
}

uint16_t insn_changes(const struct bpf_insn *insn)
{
    struct access access = access_of(insn);
    return access.writes | access.clobbers;
}

bool flow_writes_memory(const struct flow *flow, uint32_t at)
{
    const struct bpf_insn *insn = &flow->code.items[at];
    return (BPF_CLASS(insn->code) == BPF_ST || BPF_CLASS(insn->code) == BPF_STX) &&
           !(insn_is_atomic(insn) && insn->imm == LOAD_ACQUIRE) &&
           flow->before[at].holds[insn->dst_reg] != HOLDS_STACK;
}

enum mark { BEGINS_INSN = 1, BEGINS_BASIC_BLOCK = 2, BEGINS_FUNCTION = 4 };

static bool mark_insns(code_list code, uint8_t *marks, struct error *err)
{
    uint32_t at = 0;
    for (; at < code.count; at = insn_next(code, at)) {
        const struct bpf_insn *insn = &code.items[at];
        marks[at] = BEGINS_INSN;
        if (insn->dst_reg >= REGISTER_COUNT || insn->src_reg >= REGISTER_COUNT)
            return REJECT(err, "instruction %u names a register that is not known here", at);
        if (insn_is_jump(insn) && BPF_OP(insn->code) == BPF_JA && BPF_SRC(insn->code) == BPF_X)
            return REJECT(err, "instruction %u jumps through a table", at);
    }
    return (code.count && at == code.count) || REJECT(err, "its last instruction is cut off");
}

static bool mark_start(code_list code, uint8_t *marks, int64_t at, uint8_t mark, struct error *err)
{
    if (at < 0 || at >= (int64_t)code.count || !marks[at])
        return REJECT(err, "a jump or call leads to no instruction");
    marks[at] |= BEGINS_BASIC_BLOCK | mark;
    return true;
}

/* A kfunc may throw, and so may a subprogram that calls one. A helper's callback may not. */
static bool may_not_return(const struct bpf_insn *call)
{
    return call->src_reg || call->imm == BPF_FUNC_tail_call;
}

static bool ends_basic_block(const struct bpf_insn *insn)
{
    return insn_is_jump(insn) || insn->code == EXIT || (insn->code == CALL && may_not_return(insn));
}

static bool mark_starts(code_list code, offset_list functions, uint8_t *marks, struct error *err)
{
    marks[0] |= BEGINS_BASIC_BLOCK | BEGINS_FUNCTION;
    EACH(function, functions)
        if (!mark_start(code, marks, *function, BEGINS_FUNCTION, err))
            return false;
    for (uint32_t at = 0; at < code.count; at = insn_next(code, at)) {
        const struct bpf_insn *insn = &code.items[at];
        if (insn_has_target(insn) && !mark_start(code, marks, at + 1 + insn_distance(insn),
                                                 insn_is_jump(insn) ? 0 : BEGINS_FUNCTION, err))
            return false;
        if (ends_basic_block(insn) && at + 1 < code.count)
            marks[at + 1] |= BEGINS_BASIC_BLOCK;
    }
    return true;
}

static void link_basic_blocks(struct pool *pool, struct flow *flow, const uint8_t *marks)
{
    for (uint32_t at = 0; at < flow->code.count; at++) {
        if (marks[at] & BEGINS_BASIC_BLOCK)
            PUSH(pool, flow->basic_blocks,
                 (struct basic_block){at, at, NOWHERE, NOWHERE, marks[at] & BEGINS_FUNCTION});
        flow->basic_block_of[at] = (uint32_t)flow->basic_blocks.count - 1;
        flow->basic_blocks.items[flow->basic_block_of[at]].end = at + 1;
    }
    EACH(basic_block, flow->basic_blocks) {
        uint32_t last = basic_block->end - (marks[basic_block->end - 1] ? 1 : 2);
        const struct bpf_insn *insn = &flow->code.items[last];
        bool always_leaves =
            insn->code == EXIT || (insn_is_jump(insn) && BPF_OP(insn->code) == BPF_JA);
        if (insn_is_jump(insn))
            basic_block->jumps = flow->basic_block_of[last + 1 + insn_distance(insn)];
        if (!always_leaves && basic_block->end < flow->code.count &&
            !(insn->code == CALL && marks[basic_block->end] & BEGINS_FUNCTION))
            basic_block->follows = flow->basic_block_of[basic_block->end];
    }
}

static uint16_t live_at_start(const struct flow *flow, uint32_t basic_block)
{
    return basic_block == NOWHERE ? 0
                                  : flow->before[flow->basic_blocks.items[basic_block].start].live;
}

static void find_live_registers(struct flow *flow, const uint8_t *marks)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t number = flow->basic_blocks.count; number-- > 0;) {
            const struct basic_block *basic_block = &flow->basic_blocks.items[number];
            uint16_t live =
                live_at_start(flow, basic_block->follows) | live_at_start(flow, basic_block->jumps);
            for (uint32_t at = basic_block->end; at-- > basic_block->start;) {
                struct access access =
                    marks[at] ? access_of(&flow->code.items[at]) : (struct access){0};
                live = (uint16_t)((live & ~access.writes & ~access.clobbers) | access.reads);
                changed = changed || live != flow->before[at].live;
                flow->before[at].live = live;
            }
        }
    }
}

static int32_t value_written(const struct bpf_insn *insn, const struct registers *before)
{
    if (insn->code == WIDE_LOAD && insn->src_reg == BPF_PSEUDO_MAP_FD && insn->imm >= 0)
        return insn->imm;
    if (insn->code == (BPF_ALU64 | BPF_MOV | BPF_X) && !insn->off)
        return before->holds[insn->src_reg];
    bool moves_pointer = BPF_CLASS(insn->code) == BPF_ALU64 &&
                         (BPF_OP(insn->code) == BPF_ADD || BPF_OP(insn->code) == BPF_SUB);
    return moves_pointer && before->holds[insn->dst_reg] == HOLDS_STACK ? HOLDS_STACK : HOLDS_OTHER;
}

static struct registers step(const struct bpf_insn *insn, struct registers registers)
{
    struct access access = access_of(insn);
    int32_t value = value_written(insn, &registers);
    registers.maybe_set = (uint16_t)((registers.maybe_set & ~access.clobbers) | access.writes);
    registers.surely_set = (uint16_t)((registers.surely_set & ~access.clobbers) | access.writes);
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (REGISTER(number) & (access.writes | access.clobbers))
            registers.holds[number] = REGISTER(number) & access.writes ? value : HOLDS_OTHER;
    return registers;
}

/* Takes in one more path to a place. Returns whether that told anything new. */
static bool join(struct registers *known, const struct registers *path)
{
    bool changed = (path->maybe_set & ~known->maybe_set) || (known->surely_set & ~path->surely_set);
    known->maybe_set |= path->maybe_set;
    known->surely_set &= path->surely_set;
    for (int number = 0; number < REGISTER_COUNT; number++) {
        int32_t held = known->holds[number];
        int32_t joined = held == HOLDS_UNVISITED || held == path->holds[number]
                             ? path->holds[number]
                             : HOLDS_OTHER;
        changed = changed || joined != held;
        known->holds[number] = joined;
    }
    return changed;
}

static bool enter(struct flow *flow, uint32_t basic_block, const struct registers *path)
{
    return basic_block != NOWHERE &&
           join(&flow->before[flow->basic_blocks.items[basic_block].start], path);
}

static void find_register_contents(struct flow *flow)
{
    struct registers at_entry = {.maybe_set = REGISTER(1)};
    for (int number = 0; number < REGISTER_COUNT; number++)
        at_entry.holds[number] = number == BPF_REG_10 ? HOLDS_STACK : HOLDS_OTHER;
    for (uint32_t at = 0; at < flow->code.count; at++) {
        flow->before[at].surely_set = UINT16_MAX;
        for (int number = 0; number < REGISTER_COUNT; number++)
            flow->before[at].holds[number] = HOLDS_UNVISITED;
    }
    EACH(basic_block, flow->basic_blocks) {
        if (basic_block->begins_function)
            join(&flow->before[basic_block->start], &at_entry);
        at_entry.maybe_set = ARGUMENTS;
    }
    for (bool changed = true; changed;) {
        changed = false;
        EACH(basic_block, flow->basic_blocks) {
            struct registers path = flow->before[basic_block->start];
            if (path.holds[0] == HOLDS_UNVISITED)
                continue;
            for (uint32_t at = basic_block->start; at < basic_block->end;
                 at = insn_next(flow->code, at)) {
                join(&flow->before[at], &path);
                path = step(&flow->code.items[at], flow->before[at]);
            }
            changed = enter(flow, basic_block->follows, &path) || changed;
            changed = enter(flow, basic_block->jumps, &path) || changed;
        }
    }
}

bool flow_build(struct pool *pool, code_list code, offset_list functions, struct flow *flow,
                struct error *err)
{
    SCOPED_POOL(scope);
    uint8_t *marks = NEW_ARRAY(scope, uint8_t, code.count + 1);
    *flow = (struct flow){.basic_block_of = NEW_ARRAY(pool, uint32_t, code.count + 1),
                          .before = NEW_ARRAY(pool, struct registers, code.count + 1)};
    if (!mark_insns(code, marks, err) || !mark_starts(code, functions, marks, err))
        return false;
    memcpy(EXTEND(pool, flow->code, code.count), code.items, code.count * sizeof *code.items);
    link_basic_blocks(pool, flow, marks);
    find_live_registers(flow, marks);
    find_register_contents(flow);
    return true;
}
