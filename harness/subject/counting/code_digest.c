#include "subject/counting/code_digest.h"

#include "base/random.h"

#include <string.h>
#include <sys/param.h>

static uint64_t mix(uint64_t digest, uint64_t more)
{
    uint64_t state = digest ^ more;
    return random_next(&state);
}

static bool only_moves_data(const struct flow *flow, uint32_t at)
{
    const struct bpf_insn *insn = &flow->code.items[at];
    const int32_t *holds = flow->before[at].holds;
    switch (BPF_CLASS(insn->code)) {
    case BPF_ALU:
    case BPF_ALU64:
        if (BPF_OP(insn->code) == BPF_MOV)
            return BPF_SRC(insn->code) == BPF_X || insn->dst_reg == BPF_REG_0;
        return holds[insn->dst_reg] == HOLDS_STACK;
    case BPF_LDX:
        return holds[insn->src_reg] == HOLDS_STACK;
    case BPF_STX:
        return holds[insn->dst_reg] == HOLDS_STACK;
    case BPF_LD:
        return insn->src_reg == BPF_PSEUDO_MAP_FD;
    default:
        return insn->code == (BPF_JMP | BPF_EXIT) ||
               (insn_is_jump(insn) && BPF_OP(insn->code) == BPF_JA);
    }
}

/* Its size is not written in the instruction, so the first four bytes stand for it. */
static uint32_t variable_at(const struct bpf_map *map, uint32_t offset)
{
    size_t size = 0;
    uint32_t value = 0;
    const char *values = map ? bpf_map__initial_value((struct bpf_map *)map, &size) : NULL;
    if (values && offset < size)
        memcpy(&value, values + offset, MIN(sizeof value, size - offset));
    return value;
}

/* That is enough to tell one of a program's few functions from another. */
static uint32_t function_length(const struct flow *flow, uint32_t start)
{
    for (size_t next = flow->basic_block_of[start] + 1; next < flow->basic_blocks.count; next++)
        if (flow->basic_blocks.items[next].begins_function)
            return flow->basic_blocks.items[next].start - start;
    return (uint32_t)flow->code.count - start;
}

uint64_t code_digest(const struct flow *flow, uint32_t at, const struct bpf_map *map)
{
    const struct bpf_insn *insn = &flow->code.items[at];
    if (only_moves_data(flow, at))
        return 0;

    /* A compiler turns a test round as it pleases. */
    if (insn_is_jump(insn))
        return mix(BPF_JMP, (uint32_t)insn->imm);

    uint64_t digest = mix(0, insn->code);
    if (insn_has_target(insn))
        return mix(digest, function_length(flow, (uint32_t)(at + 1 + insn_distance(insn))));
    if (insn_next(flow->code, at) == at + 2 && insn->src_reg == BPF_PSEUDO_MAP_VALUE)
        return mix(digest, variable_at(map, (uint32_t)insn[1].imm));

    if (flow->before[at].holds[insn->dst_reg] != HOLDS_STACK)
        digest = mix(digest, (uint16_t)insn->off);
    if (map)
        digest = mix(mix(digest, bpf_map__type(map)), bpf_map__max_entries(map));
    return mix(digest, (uint32_t)insn->imm);
}
