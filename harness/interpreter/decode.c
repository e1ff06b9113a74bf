/* From instructions to operations. Whatever can be checked before a program runs is checked here.
 */
#include "interpreter/operations.h"

#include "bytecode/helpers.h"

#define MAY_GOTO 0xe0
#define INVALID ((struct decoded){.kind = DO_INVALID})

static struct decoded with_operand(const struct bpf_insn *insn, bool is_register)
{
    return (struct decoded){.destination = insn->dst_reg,
                            .source = is_register ? insn->src_reg : ZERO_REGISTER,
                            .offset = insn->off,
                            .constant = is_register ? 0 : (uint64_t)(int64_t)insn->imm};
}

static struct decoded rare(const struct bpf_insn *insn)
{
    return rare_is_valid(insn) ? (struct decoded){.kind = DO_RARE} : INVALID;
}

#define CHOOSE_WIDTH(name, code, value)                                                            \
    case code:                                                                                     \
        operation.kind = is_wide ? DO_##name##_64 : DO_##name##_32;                                \
        return operation;

static struct decoded decode_arithmetic(const struct bpf_insn *insn)
{
    struct decoded operation = with_operand(insn, BPF_SRC(insn->code) == BPF_X);
    bool is_wide = BPF_CLASS(insn->code) == BPF_ALU64;
    if (insn->dst_reg == BPF_REG_10)
        return INVALID;
    if (insn->off)
        return rare(insn);

    switch (BPF_OP(insn->code)) {
        ARITHMETIC(CHOOSE_WIDTH)
    default:
        return rare(insn);
    }
}

static struct decoded decode_call(struct pool *pool, const struct bpf_insn *insn)
{
    if (insn->src_reg == BPF_PSEUDO_CALL)
        return (struct decoded){.kind = DO_CALL, .offset = insn->imm + 1};
    if (insn->src_reg)
        return INVALID;
    if (insn->imm == BPF_FUNC_tail_call)
        return (struct decoded){.kind = DO_TAIL_CALL};

    struct helper known = helper_called_by(insn);
    if (!helper_numbered(insn->imm))
        return (struct decoded){.kind = DO_GAP,
                                .constant = (uintptr_t)helper_name(pool, insn->imm)};

    enum watched_outcome watched =
        known.stores && known.sign == SIGN_NONZERO ? WATCH_NONZERO : WATCH_NOTHING;
    if (known.wake_flags || (known.stores && known.sign == SIGN_NULL))
        watched = WATCH_ALL;
    return (struct decoded){
        .kind = DO_HELPER, .offset = watched, .constant = (uintptr_t)helper_numbered(insn->imm)};
}

static struct decoded decode_jump(struct pool *pool, const struct bpf_insn *insn)
{
    struct decoded operation = with_operand(insn, BPF_SRC(insn->code) == BPF_X);
    bool is_wide = BPF_CLASS(insn->code) == BPF_JMP;
    if (!insn_is_jump(insn))
        return insn->code == (BPF_JMP | BPF_CALL) ? decode_call(pool, insn)
                                                  : (struct decoded){.kind = DO_EXIT};

    operation.offset = (int32_t)insn_distance(insn) + 1;
    switch (BPF_OP(insn->code)) {
        CONDITIONS(CHOOSE_WIDTH)
    case BPF_JA:
        operation.kind = DO_JUMP;
        return operation;
    case MAY_GOTO:
        operation.kind = DO_MAY_GOTO;
        return operation;
    default:
        return INVALID;
    }
}

#define CHOOSE_SIZE(bits, code)                                                                    \
    case code:                                                                                     \
        size = (bits) / 8;                                                                         \
        kinds[0] = loads ? DO_LOAD_##bits : DO_STORE_##bits;                                       \
        kinds[1] = loads ? DO_LOAD_STACK_##bits : DO_STORE_STACK_##bits;                           \
        break;

static struct decoded decode_access(const struct bpf_insn *insn)
{
    bool loads = BPF_CLASS(insn->code) == BPF_LDX;
    struct decoded operation = with_operand(insn, BPF_CLASS(insn->code) != BPF_ST);
    uint8_t kinds[2] = {0};
    int size = 0;
    if (loads && insn->dst_reg == BPF_REG_10)
        return INVALID;
    if (BPF_MODE(insn->code) != BPF_MEM)
        return rare(insn);

    switch (BPF_SIZE(insn->code)) {
        SIZES(CHOOSE_SIZE)
    default:
        break;
    }

    /* Nothing can change the frame pointer, so an access by it needs no check when it runs. */
    bool is_in_frame = (loads ? insn->src_reg : insn->dst_reg) == BPF_REG_10 &&
                       insn->off >= -FRAME_BYTES && insn->off + size <= 0;
    operation.kind = kinds[is_in_frame];
    return operation;
}

static struct decoded decode_wide(const struct machine *machine, const struct bpf_insn *insn,
                                  uint32_t at, uint32_t program)
{
    struct decoded operation = {
        .kind = DO_MOVE_PAST_NEXT, .destination = insn->dst_reg, .source = ZERO_REGISTER};
    uint32_t low = (uint32_t)insn->imm;
    uint32_t high = (uint32_t)insn[1].imm;
    bool is_map = low < machine->maps.count;
    if (insn->dst_reg == BPF_REG_10)
        return INVALID;

    if (insn->src_reg == 0)
        operation.constant = (uint64_t)high << 32 | low;
    else if (insn->src_reg == BPF_PSEUDO_MAP_FD && is_map)
        operation.constant = POINTER(REGION_HANDLES, low, 0);
    else if (insn->src_reg == BPF_PSEUDO_MAP_VALUE && is_map && high < 1U << OFFSET_BITS)
        operation.constant = POINTER(REGION_MAPS + low, 0, high);
    else if (insn->src_reg == BPF_PSEUDO_FUNC)
        operation.constant = POINTER(REGION_FUNCTIONS, at + 1 + insn->imm, program);
    else
        return INVALID;
    return operation;
}

static struct decoded decode(const struct machine *machine, const struct bpf_insn *insn,
                             uint32_t at)
{
    switch (BPF_CLASS(insn->code)) {
    case BPF_ALU:
    case BPF_ALU64:
        return decode_arithmetic(insn);
    case BPF_JMP:
    case BPF_JMP32:
        return decode_jump(machine->pool, insn);
    case BPF_LD:
        return insn->code == (BPF_LD | BPF_IMM | BPF_DW)
                   ? decode_wide(machine, insn, at, (uint32_t)machine->programs.count - 1)
                   : INVALID;
    default:
        return decode_access(insn);
    }
}

static bool shifts_by_half(const struct decoded *operation, enum operation_kind kind)
{
    return operation->kind == kind && operation->source == ZERO_REGISTER &&
           operation->constant == 32;
}

/* Every address on the stack is a move and an addition. Older code has many pairs of shifts. */
static void fuse_pairs(const struct flow *flow, struct decoded *operations)
{
    for (uint32_t at = 0; at + 1 < flow->code.count; at++) {
        struct decoded *first = &operations[at];
        const struct decoded *second = first + 1;
        if (flow->basic_block_of[at] != flow->basic_block_of[at + 1] ||
            second->destination != first->destination)
            continue;

        if (first->kind == DO_MOV_64 && second->kind == DO_ADD_64 &&
            second->source == ZERO_REGISTER) {
            first->kind = DO_MOVE_PAST_NEXT;
            first->constant += second->constant;
        } else if (shifts_by_half(first, DO_LSH_64) && shifts_by_half(second, DO_RSH_64)) {
            first->kind = DO_LOW_HALF;
        }
    }
}

struct decoded *decode_program(struct machine *machine, struct machine_code code)
{
    /* The last is invalid, for a program that runs off its end. */
    code_list insns = code.flow->code;
    struct decoded *operations = NEW_ARRAY(machine->pool, struct decoded, insns.count + 1);
    for (uint32_t at = 0; at < insns.count; at = insn_next(insns, at))
        operations[at] = decode(machine, &insns.items[at], at);
    EACH(gap, code.gaps)
        operations[gap->at] = (struct decoded){.kind = DO_GAP, .constant = (uintptr_t)gap->what};

    if (!machine->watcher)
        fuse_pairs(code.flow, operations);
    return operations;
}
