/* The instructions that are too rare to need an operation of their own. */
#include "interpreter/operations.h"

#include "interpreter/memory.h"

/* These are newer than some of the headers that this is built with. */
#define SIGN_EXTENDING 0x80
#define LOAD_ACQUIRE 0x100
#define STORE_RELEASE 0x110

static uint32_t size_of(const struct bpf_insn *insn)
{
    static const uint32_t sizes[] = {
        [BPF_W >> 3] = 4, [BPF_H >> 3] = 2, [BPF_B >> 3] = 1, [BPF_DW >> 3] = 8};
    return sizes[BPF_SIZE(insn->code) >> 3];
}

static uint64_t low_bits(uint64_t value, uint32_t bits)
{
    return bits == 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

static int64_t extended(uint64_t value, uint32_t bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static bool atomic_is_valid(const struct bpf_insn *insn)
{
    if (insn->imm == LOAD_ACQUIRE)
        return insn->dst_reg != BPF_REG_10;
    if (insn->imm == STORE_RELEASE)
        return true;
    if (size_of(insn) < sizeof(uint32_t) || (insn->imm & BPF_FETCH && insn->src_reg == BPF_REG_10))
        return false;

    int operation = insn->imm & ~BPF_FETCH;
    return insn->imm == BPF_XCHG || insn->imm == BPF_CMPXCHG || operation == BPF_ADD ||
           operation == BPF_OR || operation == BPF_AND || operation == BPF_XOR;
}

bool rare_is_valid(const struct bpf_insn *insn)
{
    int operation = BPF_OP(insn->code);
    if (insn_is_atomic(insn))
        return atomic_is_valid(insn);
    if (BPF_CLASS(insn->code) == BPF_LDX)
        return BPF_MODE(insn->code) == SIGN_EXTENDING;
    if (BPF_CLASS(insn->code) != BPF_ALU && BPF_CLASS(insn->code) != BPF_ALU64)
        return false;

    if (operation == BPF_END)
        return !insn->off && (insn->imm == 16 || insn->imm == 32 || insn->imm == 64);
    if (operation == BPF_MOV)
        return BPF_SRC(insn->code) == BPF_X &&
               (insn->off == 8 || insn->off == 16 || insn->off == 32);
    return (operation == BPF_DIV || operation == BPF_MOD) && insn->off == 1;
}

static uint64_t in_byte_order(const struct bpf_insn *insn, uint64_t value)
{
    bool wants_big = BPF_SRC(insn->code) == BPF_TO_BE;
    bool swaps =
        BPF_CLASS(insn->code) == BPF_ALU64 || wants_big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return swaps ? __builtin_bswap64(value) >> (64 - insn->imm)
                 : low_bits(value, (uint32_t)insn->imm);
}

static uint64_t divide_with_sign(int64_t dividend, int64_t divisor, bool wants_remainder)
{
    if (divisor == 0)
        return wants_remainder ? (uint64_t)dividend : 0;
    if (divisor == -1)
        return wants_remainder ? 0 : -(uint64_t)dividend;
    return (uint64_t)(wants_remainder ? dividend % divisor : dividend / divisor);
}

static uint64_t calculate(const struct bpf_insn *insn, const uint64_t *registers)
{
    uint32_t bits = BPF_CLASS(insn->code) == BPF_ALU64 ? 64 : 32;
    uint64_t operand =
        BPF_SRC(insn->code) == BPF_X ? registers[insn->src_reg] : (uint64_t)(int64_t)insn->imm;
    if (BPF_OP(insn->code) == BPF_END)
        return in_byte_order(insn, registers[insn->dst_reg]);
    if (BPF_OP(insn->code) == BPF_MOV)
        return low_bits((uint64_t)extended(operand, (uint32_t)insn->off), bits);
    return low_bits(divide_with_sign(extended(registers[insn->dst_reg], bits),
                                     extended(operand, bits), BPF_OP(insn->code) == BPF_MOD),
                    bits);
}

static uint64_t load(struct machine *machine, const struct bpf_insn *insn,
                     const uint64_t *registers)
{
    const char *place = memory_read(machine, registers[insn->src_reg] + insn->off, size_of(insn));
    return place ? word_load(place, size_of(insn)) : 0;
}

static uint64_t changed(int operation, uint64_t old, uint64_t operand)
{
    switch (operation & ~BPF_FETCH) {
    case BPF_ADD:
        return old + operand;
    case BPF_OR:
        return old | operand;
    case BPF_AND:
        return old & operand;
    case BPF_XOR:
        return old ^ operand;
    default:
        return operand;
    }
}

/* Events are played one at a time, so any change is atomic. */
static void change(struct machine *machine, const struct bpf_insn *insn, uint64_t *registers)
{
    uint32_t size = size_of(insn);
    char *place = memory_write(machine, registers[insn->dst_reg] + insn->off, size);
    if (!place)
        return;

    uint64_t old = word_load(place, size);
    if (insn->imm != BPF_CMPXCHG || old == low_bits(registers[BPF_REG_0], 8 * size))
        word_store(place, size, changed(insn->imm, old, registers[insn->src_reg]));
    if (insn->imm & BPF_FETCH)
        registers[insn->imm == BPF_CMPXCHG ? BPF_REG_0 : insn->src_reg] = old;
}

void execute_rare(struct machine *machine, const struct bpf_insn *insn, uint64_t *registers)
{
    if (BPF_CLASS(insn->code) == BPF_LDX)
        registers[insn->dst_reg] =
            (uint64_t)extended(load(machine, insn, registers), 8 * size_of(insn));
    else if (!insn_is_atomic(insn))
        registers[insn->dst_reg] = calculate(insn, registers);
    else if (insn->imm == LOAD_ACQUIRE)
        registers[insn->dst_reg] = load(machine, insn, registers);
    else
        change(machine, insn, registers);
}
