#include "bytecode/rewriter.h"

#include "bytecode/helpers.h"

#include <string.h>
#include <sys/param.h>

#define STACK_LIMIT 512
#define WIDE_LOAD (BPF_LD | BPF_IMM | BPF_DW)
/* All but the frame pointer. */
#define GENERAL_REGISTERS ((uint16_t)0x3ff)
/* One for the count's address, and one for the 1 that is added. */
#define SCRATCH_COUNT 2
#define INCREMENT_INSNS 4

struct rewriter {
    struct pool *pool;
    const struct flow *flow;
    int counts_fd;
    uint32_t stack_bytes;
    code_list code;
};

static uint16_t free_registers(const struct registers *registers)
{
    return GENERAL_REGISTERS & ~(registers->live & registers->maybe_set);
}

/* A basic block runs whole, so its count can go wherever it has registers to spare. */
static uint32_t place_for_count(const struct flow *flow, const struct basic_block *basic_block)
{
    uint32_t best = basic_block->start;
    int most = -1;
    for (uint32_t at = basic_block->start; at < basic_block->end && most < SCRATCH_COUNT;
         at = insn_next(flow->code, at)) {
        int spare = __builtin_popcount(free_registers(&flow->before[at]));
        best = spare > most ? at : best;
        most = MAX(spare, most);
    }
    return best;
}

static void emit(struct rewriter *self, uint8_t code, int destination, int source, int offset,
                 int32_t constant)
{
    PUSH(self->pool, self->code,
         (struct bpf_insn){code, (uint8_t)destination & 0xf, (uint8_t)source & 0xf, (int16_t)offset,
                           constant});
}

static void emit_increment(struct rewriter *self, uint32_t word, int address, int one)
{
    emit(self, WIDE_LOAD, address, BPF_PSEUDO_MAP_VALUE, 0, self->counts_fd);
    emit(self, 0, 0, 0, 0, (int32_t)(word * sizeof(uint64_t)));
    emit(self, BPF_ALU64 | BPF_MOV | BPF_K, one, 0, 0, 1);
    emit(self, BPF_STX | BPF_ATOMIC | BPF_DW, address, one, 0, BPF_ADD);
}

/* A register that is in use is borrowed, and kept meanwhile below the program's own stack. */
static bool emit_count(struct rewriter *self, uint32_t at, struct error *err)
{
    const struct registers *registers = &self->flow->before[at];
    uint16_t spare = free_registers(registers);
    uint16_t borrowable = GENERAL_REGISTERS & registers->surely_set & ~spare;
    int scratch[SCRATCH_COUNT];
    int saved_at[SCRATCH_COUNT] = {0};
    int depth = (int)roundup(self->stack_bytes, 8);
    for (int i = 0; i < SCRATCH_COUNT; i++) {
        uint16_t *from = spare ? &spare : &borrowable;
        depth += spare ? 0 : 8;
        if (!*from || (!spare && depth > STACK_LIMIT))
            return REJECT(err, "instruction %u has no register or stack to spare for counting", at);
        saved_at[i] = spare ? 0 : -depth;
        scratch[i] = __builtin_ctz(*from);
        *from &= (uint16_t)~REGISTER(scratch[i]);
        if (saved_at[i])
            emit(self, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, scratch[i], saved_at[i], 0);
    }
    emit_increment(self, self->flow->basic_block_of[at], scratch[0], scratch[1]);
    for (int i = 0; i < SCRATCH_COUNT; i++)
        if (saved_at[i])
            emit(self, BPF_LDX | BPF_MEM | BPF_DW, scratch[i], BPF_REG_10, saved_at[i], 0);
    return true;
}

/* Before the call. These helpers have under five arguments, so r0 and r5 are free. */
static void emit_wake_ups(struct rewriter *self, int flags, uint32_t word)
{
    emit(self, BPF_JMP | BPF_JSET | BPF_K, flags, 0, INCREMENT_INSNS, BPF_RB_NO_WAKEUP);
    emit_increment(self, word, BPF_REG_0, BPF_REG_5);
    emit(self, BPF_JMP | BPF_JNE | BPF_K, flags, 0, INCREMENT_INSNS, BPF_RB_FORCE_WAKEUP);
    emit_increment(self, word, BPF_REG_0, BPF_REG_5);
}

/* After the call, which has freed r1 and r2. Before Linux 6.4, an error may fill only 32 bits. */
static void emit_failures(struct rewriter *self, enum failure_sign sign, uint32_t word)
{
    uint8_t succeeded = sign == SIGN_NULL ? BPF_JMP | BPF_JNE : BPF_JMP32 | BPF_JSGE;
    emit(self, succeeded | BPF_K, BPF_REG_0, 0, INCREMENT_INSNS, 0);
    emit_increment(self, word, BPF_REG_1, BPF_REG_2);
}

static bool has_outcomes(struct helper helper)
{
    return helper.stores || helper.wake_flags;
}

size_t rewrite_word_count(const struct flow *flow)
{
    size_t count = flow->basic_blocks.count;
    for (uint32_t at = 0; at < flow->code.count; at = insn_next(flow->code, at))
        if (has_outcomes(helper_called_by(&flow->code.items[at])))
            count += OUTCOME_WORDS;
    return count;
}

uint32_t *rewrite_outcomes(struct pool *pool, const struct flow *flow)
{
    uint32_t *outcomes = NEW_ARRAY(pool, uint32_t, flow->code.count);
    uint32_t word = (uint32_t)flow->basic_blocks.count;
    memset(outcomes, 0xff, flow->code.count * sizeof *outcomes);
    for (uint32_t at = 0; at < flow->code.count; at = insn_next(flow->code, at)) {
        if (has_outcomes(helper_called_by(&flow->code.items[at]))) {
            outcomes[at] = word;
            word += OUTCOME_WORDS;
        }
    }
    return outcomes;
}

/* Returns where the instruction itself now stands. */
static uint32_t emit_original(struct rewriter *self, uint32_t at, uint32_t outcomes)
{
    const struct bpf_insn *insn = &self->flow->code.items[at];
    struct helper helper = outcomes == NOWHERE ? (struct helper){0} : helper_called_by(insn);
    if (helper.wake_flags)
        emit_wake_ups(self, helper.wake_flags, outcomes + WORD_WAKE_UPS);

    uint32_t place = (uint32_t)self->code.count;
    PUSH(self->pool, self->code, *insn);
    if (helper.stores)
        emit_failures(self, helper.sign, outcomes + WORD_FAILURES);
    return place;
}

bool rewrite(struct pool *pool, const struct flow *flow, int counts_fd, uint32_t stack_bytes,
             struct rewriting *rewriting, struct error *err)
{
    SCOPED_POOL(scope);
    struct rewriter self = {pool, flow, counts_fd, MIN(stack_bytes, STACK_LIMIT), {0}};
    uint32_t *placed = NEW_ARRAY(scope, uint32_t, flow->code.count);
    uint32_t *moved = NEW_ARRAY(pool, uint32_t, flow->code.count);
    uint32_t *outcomes = rewrite_outcomes(pool, flow);
    EACH(basic_block, flow->basic_blocks) {
        uint32_t counted_at = place_for_count(flow, basic_block);
        for (uint32_t at = basic_block->start; at < basic_block->end; at++) {
            moved[at] = (uint32_t)self.code.count;
            if (at == counted_at && !emit_count(&self, at, err))
                return false;
            placed[at] = emit_original(&self, at, outcomes[at]);
        }
    }
    for (uint32_t at = 0; at < flow->code.count; at = insn_next(flow->code, at)) {
        struct bpf_insn *insn = &self.code.items[placed[at]];
        if (insn_has_target(insn) &&
            !insn_set_distance(insn, (int64_t)moved[at + 1 + insn_distance(insn)] - placed[at] - 1))
            return REJECT(err, "with counts added, the jump at instruction %u would be too long",
                          at);
    }
    *rewriting = (struct rewriting){self.code, moved, outcomes};
    return true;
}

bool *rewrite_kept(struct pool *pool, const struct flow *flow, code_list verified,
                   uint32_t counts_id)
{
    bool *kept = NEW_ARRAY(pool, bool, flow->basic_blocks.count);
    for (uint32_t at = 0; at + 1 < verified.count; at = insn_next(verified, at)) {
        const struct bpf_insn *insn = &verified.items[at];
        size_t number = (uint32_t)insn[1].imm / sizeof(uint64_t);
        if (insn->code == WIDE_LOAD && insn->src_reg == BPF_PSEUDO_MAP_VALUE &&
            (uint32_t)insn->imm == counts_id && number < flow->basic_blocks.count)
            kept[number] = true;
    }
    return kept;
}

/* The verifier drops a jump into dead code, and one that has only dead code left to jump over. */
bool rewrite_keeps_insn(const struct flow *flow, const bool *kept, uint32_t at)
{
    uint32_t own = flow->basic_block_of[at];
    uint32_t target = flow->basic_blocks.items[own].jumps;
    const struct bpf_insn *insn = &flow->code.items[at];
    if (!kept[own] || !insn_is_jump(insn))
        return kept[own];
    if (!kept[target])
        return false;
    if (target <= own || (target == own + 1 && BPF_OP(insn->code) != BPF_JA))
        return true;
    for (uint32_t between = own + 1; between < target; between++)
        if (kept[between])
            return true;
    return false;
}
