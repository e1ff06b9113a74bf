#include "trial.h"

#include "bytecode/rewriter.h"

#include <string.h>

#define MOST_STEPS 20000
#define ARGUMENTS 0x3e
#define LOAD_ACQUIRE 0x100

struct watch {
    code_list code;
    uint32_t stack_bytes;
    uint64_t steps_left;
    uint64_t *visits;
    uint16_t set[MOST_FRAMES + 1]; /* the registers that hold something */
};

/* All the rest would need more rules. */
static uint16_t helper_arguments(int32_t helper)
{
    static const uint16_t arguments[] = {
        [BPF_FUNC_map_lookup_elem] = 0x06, [BPF_FUNC_map_update_elem] = 0x1e,
        [BPF_FUNC_map_delete_elem] = 0x06, [BPF_FUNC_map_push_elem] = 0x0e,
        [BPF_FUNC_map_pop_elem] = 0x06,    [BPF_FUNC_get_prandom_u32] = REGISTER(BPF_REG_10)};
    return (size_t)helper < COUNT_OF(arguments) && arguments[helper] ? arguments[helper]
                                                                     : UINT16_MAX;
}

static uint16_t read_by(const struct bpf_insn *insn)
{
    uint16_t destination = REGISTER(insn->dst_reg);
    uint16_t source = REGISTER(insn->src_reg);
    uint16_t operand = BPF_SRC(insn->code) == BPF_X ? source : 0;
    switch (BPF_CLASS(insn->code)) {
    case BPF_LD:
        return insn->src_reg == BPF_PSEUDO_FUNC ? UINT16_MAX : 0;
    case BPF_LDX:
        return source;
    case BPF_ST:
        return destination;
    case BPF_STX:
        return destination | source | (insn_is_atomic(insn) && insn->imm == BPF_CMPXCHG);
    case BPF_ALU:
    case BPF_ALU64:
        if (BPF_OP(insn->code) == BPF_END)
            return destination;
        return BPF_OP(insn->code) == BPF_MOV ? operand : destination | operand;
    default:
        if (insn_is_jump(insn))
            return BPF_OP(insn->code) == BPF_JA ? 0 : destination | operand;
        if (insn->code == (BPF_JMP | BPF_EXIT))
            return REGISTER(BPF_REG_0);
        return insn_calls_kernel(insn) ? helper_arguments(insn->imm) : 0;
    }
}

static bool is_below_stack(const struct watch *watch, uint64_t pointer)
{
    return REGION_OF(pointer) == REGION_STACK &&
           OFFSET_OF(pointer) < FRAME_BYTES - watch->stack_bytes;
}

static bool leaves_stack(const struct watch *watch, const struct bpf_insn *insn,
                         const uint64_t *registers)
{
    int class = BPF_CLASS(insn->code);
    if (insn_calls_kernel(insn))
        return is_below_stack(watch, registers[BPF_REG_2]) ||
               (helper_arguments(insn->imm) & REGISTER(BPF_REG_3) &&
                is_below_stack(watch, registers[BPF_REG_3]));
    if (class != BPF_LDX && class != BPF_ST && class != BPF_STX)
        return false;

    bool loads = class == BPF_LDX || (insn_is_atomic(insn) && insn->imm == LOAD_ACQUIRE);
    return is_below_stack(watch, registers[loads ? insn->src_reg : insn->dst_reg] + insn->off);
}

static bool check_step(void *context, uint32_t at, const uint64_t *registers, uint32_t depth)
{
    struct watch *watch = context;
    if (at >= watch->code.count || !watch->steps_left--)
        return false;

    const struct bpf_insn *insn = &watch->code.items[at];
    uint16_t *set = &watch->set[depth];
    if (read_by(insn) & ~*set || leaves_stack(watch, insn, registers) || (at == 0 && depth))
        return false;

    watch->visits[at]++;
    if (insn->code == (BPF_JMP | BPF_CALL)) {
        set[1] = (*set & ARGUMENTS) | REGISTER(BPF_REG_10);
        *set = (*set & ~ARGUMENTS) | REGISTER(BPF_REG_0);
    } else {
        *set |= insn_changes(insn);
    }
    return true;
}

bool trial_run(struct pool *pool, code_list code, uint32_t stack_bytes, size_t count_words,
               uint64_t seed, struct trial *trial)
{
    struct error err;
    struct flow *flow = NEW(pool, struct flow);
    struct watch watch = {code, stack_bytes, (count_words ? 20UL : 1) * MOST_STEPS,
                          NEW_ARRAY(pool, uint64_t, code.count + 1),
                          .set = {REGISTER(BPF_REG_1) | REGISTER(BPF_REG_10)}};
    struct machine *machine = machine_new(pool, (struct machine_options){1, seed, 1 << 24, true});
    if (!flow_build(pool, code, (offset_list){0}, flow, &err))
        return false;

    struct map_definition counts = random_maps[DATA_MAP];
    counts.value_size = (uint32_t)(count_words * sizeof(uint64_t));
    for (int map = 0; map < RANDOM_MAPS; map++)
        machine_add_map(machine, random_maps[map], &err);
    if (count_words)
        machine_add_map(machine, counts, &err);

    uint64_t data[DATA_WORDS];
    random_data(seed, data);
    map_store(machine, machine->maps.items[DATA_MAP], (char[4]){0}, (const char *)data);

    machine->watcher = check_step;
    machine->watcher_context = &watch;
    struct machine_program *program =
        machine_add_program(machine, (struct machine_code){.flow = flow});
    *trial = (struct trial){machine, .visits = watch.visits};
    bool ran = machine_run(machine, program, 0, &trial->result);
    trial->counts = machine_counts(pool, program);
    return ran;
}

static bool leave_the_same(const struct trial *left, const struct trial *right)
{
    for (int number = 0; number < RANDOM_MAPS; number++) {
        const struct machine_map *ours = left->machine->maps.items[number];
        const struct machine_map *theirs = right->machine->maps.items[number];
        if (ours->keys.count != theirs->keys.count || ours->values.count != theirs->values.count)
            return false;
        if (ours->values.count &&
            memcmp(ours->values.items, theirs->values.items, ours->values.count) != 0)
            return false;
    }
    return left->result == right->result &&
           left->machine->helper_calls == right->machine->helper_calls;
}

const char *rewriting_fault(code_list code, uint32_t stack_bytes, uint64_t seed, bool *ran)
{
    SCOPED_POOL(pool);
    struct error err;
    struct flow flow;
    struct rewriting rewriting;
    struct trial original;
    struct trial rewritten;
    *ran = flow_build(pool, code, (offset_list){0}, &flow, &err) &&
           rewrite(pool, &flow, RANDOM_MAPS, stack_bytes, &rewriting, &err) &&
           trial_run(pool, code, stack_bytes, 0, seed, &original);
    if (!*ran)
        return NULL;

    size_t words = rewrite_word_count(&flow);
    if (!trial_run(pool, rewriting.code, FRAME_BYTES, words, seed, &rewritten))
        return "it no longer runs";
    if (!leave_the_same(&original, &rewritten))
        return "it does something else";
    if (memcmp(rewritten.machine->maps.items[RANDOM_MAPS]->values.items, original.counts,
               words * sizeof(uint64_t)) != 0)
        return "its counts are not the interpreter's";
    for (uint32_t at = 0; at < code.count; at = insn_next(code, at))
        if (original.visits[at] != original.counts[flow.basic_block_of[at]])
            return "a count is wrong";
    return NULL;
}
