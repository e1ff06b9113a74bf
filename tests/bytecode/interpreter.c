#include "interpreter.h"

#include "base/random.h"
#include "bytecode/rewriter.h"

#include <string.h>

#define FRAME_BYTES 512
#define MOST_FRAMES 8
#define MOST_STEPS 20000
#define ARGUMENTS 0x3e
#define SAVED_BY_CALLEE 0x7c0
/* An address is a region in its upper half and an offset in its lower. Frames follow the maps. */
#define ADDRESS(region, offset) ((uint64_t)(region) << 32 | (offset))
#define FIRST_FRAME 3

struct frame {
    uint64_t registers[REGISTER_COUNT];
    uint16_t set;
    int64_t at;
    uint8_t stack[FRAME_BYTES];
};

struct run {
    code_list code;
    struct machine *machine;
    struct frame frames[MOST_FRAMES];
    int depth;
    bool failed;
};

static uint64_t get(struct run *run, int number)
{
    const struct frame *frame = &run->frames[run->depth];
    run->failed = run->failed || !(frame->set & REGISTER(number));
    return run->failed ? 0 : frame->registers[number];
}

static void put(struct run *run, int number, uint64_t value)
{
    run->failed = run->failed || number >= BPF_REG_10;
    if (run->failed)
        return;
    run->frames[run->depth].registers[number] = value;
    run->frames[run->depth].set |= REGISTER(number);
}

static uint8_t *word_at(struct run *run, uint64_t address)
{
    uint64_t region = address >> 32;
    uint64_t offset = (uint32_t)address;
    if (region == DATA_MAP && offset + 8 <= sizeof run->machine->data)
        return (uint8_t *)run->machine->data + offset;
    if (region == COUNTS_MAP && offset + 8 <= run->machine->counts.count * 8)
        return (uint8_t *)run->machine->counts.items + offset;
    if (region >= FIRST_FRAME && region <= FIRST_FRAME + (uint64_t)run->depth &&
        offset + 8 <= FRAME_BYTES && offset >= FRAME_BYTES - run->machine->stack_bytes)
        return run->frames[region - FIRST_FRAME].stack + offset;
    return NULL;
}

static void access_memory(struct run *run, const struct bpf_insn *insn)
{
    bool loads = insn->code == (BPF_LDX | BPF_MEM | BPF_DW);
    bool adds = insn->code == (BPF_STX | BPF_ATOMIC | BPF_DW) && insn->imm == BPF_ADD;
    uint8_t *word = word_at(run, get(run, loads ? insn->src_reg : insn->dst_reg) + insn->off);
    uint64_t value = 0;
    run->failed |= !word || !(loads || adds || insn->code == (BPF_STX | BPF_MEM | BPF_DW));
    if (!word || run->failed)
        return;
    memcpy(&value, word, sizeof value);
    if (loads) {
        put(run, insn->dst_reg, value);
        return;
    }
    value = (adds ? value : 0) + get(run, insn->src_reg);
    memcpy(word, &value, sizeof value);
}

static uint64_t operand(struct run *run, const struct bpf_insn *insn)
{
    return BPF_SRC(insn->code) == BPF_X ? get(run, insn->src_reg) : (uint64_t)(int64_t)insn->imm;
}

static uint64_t calculate(struct run *run, const struct bpf_insn *insn)
{
    uint64_t right = operand(run, insn);
    switch (BPF_OP(insn->code)) {
    case BPF_MOV:
        return right;
    case BPF_ADD:
        return get(run, insn->dst_reg) + right;
    case BPF_SUB:
        return get(run, insn->dst_reg) - right;
    case BPF_MUL:
        return get(run, insn->dst_reg) * right;
    case BPF_XOR:
        return get(run, insn->dst_reg) ^ right;
    default:
        run->failed = true;
        return 0;
    }
}

static bool is_taken(struct run *run, const struct bpf_insn *insn)
{
    switch (BPF_OP(insn->code)) {
    case BPF_JA:
        return true;
    case BPF_JNE:
        return get(run, insn->dst_reg) != operand(run, insn);
    case BPF_JGT:
        return get(run, insn->dst_reg) > operand(run, insn);
    case BPF_JSGT:
        return (int64_t)get(run, insn->dst_reg) > (int64_t)operand(run, insn);
    default:
        run->failed = true;
        return false;
    }
}

static void begin_function(struct run *run, int64_t at, const struct frame *caller)
{
    struct frame *frame = &run->frames[run->depth];
    *frame = (struct frame){.set = (caller->set & ARGUMENTS) | REGISTER(BPF_REG_10), .at = at};
    memcpy(frame->registers, caller->registers, sizeof frame->registers);
    frame->registers[BPF_REG_10] = ADDRESS(FIRST_FRAME + run->depth, FRAME_BYTES);
}

/* A helper returns how many were called before it. */
static void call(struct run *run, const struct bpf_insn *insn)
{
    struct frame *caller = &run->frames[run->depth];
    int64_t target = caller->at + insn->imm;
    if (insn->src_reg != BPF_PSEUDO_CALL) {
        put(run, BPF_REG_0, run->machine->helper_calls++);
    } else if (target == 0 || run->depth + 1 == MOST_FRAMES) {
        run->failed = true;
    } else {
        run->depth++;
        begin_function(run, target, caller);
    }
    caller->set &= SAVED_BY_CALLEE | REGISTER(BPF_REG_0);
}

static void load_wide(struct run *run, const struct bpf_insn *insn)
{
    run->failed |= ++run->frames[run->depth].at > (int64_t)run->code.count ||
                   (insn->src_reg && insn->src_reg != BPF_PSEUDO_MAP_VALUE);
    if (!run->failed)
        put(run, insn->dst_reg,
            insn->src_reg ? ADDRESS(insn->imm, (uint32_t)insn[1].imm)
                          : ADDRESS(insn[1].imm, (uint32_t)insn->imm));
}

static void step(struct run *run, const struct bpf_insn *insn)
{
    if (insn->code == (BPF_JMP | BPF_EXIT)) {
        run->machine->result = get(run, BPF_REG_0);
        if (run->depth-- > 0)
            put(run, BPF_REG_0, run->machine->result);
    } else if (insn->code == (BPF_JMP | BPF_CALL)) {
        call(run, insn);
    } else if (insn->code == (BPF_LD | BPF_IMM | BPF_DW)) {
        load_wide(run, insn);
    } else if (BPF_CLASS(insn->code) == BPF_JMP) {
        run->frames[run->depth].at += is_taken(run, insn) ? insn->off : 0;
    } else if (BPF_CLASS(insn->code) == BPF_ALU64) {
        put(run, insn->dst_reg, calculate(run, insn));
    } else if (BPF_CLASS(insn->code) == BPF_ALU) {
        put(run, insn->dst_reg, (uint32_t)calculate(run, insn));
    } else {
        access_memory(run, insn);
    }
}

bool interpret(code_list code, struct machine *machine)
{
    struct run run = {.code = code, .machine = machine};
    begin_function(&run, 0, &(struct frame){.set = REGISTER(BPF_REG_1)});
    for (uint64_t steps = 0; run.depth >= 0 && !run.failed; steps++) {
        int64_t at = run.frames[run.depth].at++;
        if (at < 0 || at >= (int64_t)code.count || steps == machine->most_steps)
            return false;
        if (machine->visits)
            machine->visits[at]++;
        step(&run, &code.items[at]);
    }
    return !run.failed;
}

const char *rewriting_fault(code_list code, uint32_t stack_bytes, uint64_t seed, bool *ran)
{
    SCOPED_POOL(pool);
    struct error err;
    struct flow flow;
    struct rewriting rewriting;
    struct machine original = {stack_bytes, MOST_STEPS,
                               .visits = NEW_ARRAY(pool, uint64_t, code.count + 1)};
    struct machine rewritten = {.stack_bytes = FRAME_BYTES, .most_steps = 10UL * MOST_STEPS};
    for (int i = 0; i < DATA_WORDS; i++)
        original.data[i] = rewritten.data[i] = random_next(&seed);
    *ran = flow_build(pool, code, (offset_list){0}, &flow, &err) &&
           rewrite(pool, &flow, COUNTS_MAP, stack_bytes, &rewriting, &err) &&
           interpret(code, &original);
    if (!*ran)
        return NULL;
    EXTEND(pool, rewritten.counts, rewrite_word_count(&flow));
    if (!interpret(rewriting.code, &rewritten))
        return "it no longer runs";
    if (original.result != rewritten.result || original.helper_calls != rewritten.helper_calls ||
        memcmp(original.data, rewritten.data, sizeof original.data) != 0)
        return "it does something else";
    for (uint32_t at = 0; at < code.count; at = insn_next(code, at))
        if (original.visits[at] != rewritten.counts.items[flow.basic_block_of[at]])
            return "a count is wrong";
    return NULL;
}
