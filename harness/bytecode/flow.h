/*
 * The control flow of a BPF program as libbpf hands it to the kernel, with its subprograms
 * appended: its basic blocks, and what each register holds before each instruction.
 */
#pragma once

#include "base/pool.h"

#include <linux/bpf.h>

#define REGISTER_COUNT 11
#define REGISTER(number) ((uint16_t)(1U << (number)))
#define NOWHERE UINT32_MAX

/* What a register is known to hold. From 0 up, it is the descriptor of a map. */
enum { HOLDS_UNVISITED = -3, HOLDS_STACK = -2, HOLDS_OTHER = -1 };

typedef LIST(struct bpf_insn) code_list;
typedef LIST(uint32_t) offset_list;

struct registers {
    uint16_t live;       /* some path reads it before writing it */
    uint16_t maybe_set;  /* on some path that leads here */
    uint16_t surely_set; /* on all */
    int32_t holds[REGISTER_COUNT];
};

/* Instructions that always run together. A call that may not return ends one. */
struct basic_block {
    uint32_t start;
    uint32_t end;
    uint32_t follows; /* the basic block that it runs on into, or NOWHERE */
    uint32_t jumps;   /* the one that it jumps to, or NOWHERE */
    bool begins_function;
};

struct flow {
    code_list code;
    LIST(struct basic_block) basic_blocks;
    uint32_t *basic_block_of; /* for each instruction */
    struct registers *before; /* likewise */
};

/* `functions` are starts that no instruction need refer to. Refuses code that is not well formed.
 */
bool flow_build(struct pool *pool, code_list code, offset_list functions, struct flow *flow,
                struct error *err);

/* The place after it: loading a 64-bit constant takes two. */
uint32_t insn_next(code_list code, uint32_t at);
bool insn_is_jump(const struct bpf_insn *insn);
bool insn_is_atomic(const struct bpf_insn *insn);
/* A bit for each register that no longer holds what it held. */
uint16_t insn_changes(const struct bpf_insn *insn);
/* Of a helper or a kfunc, and not of a subprogram. */
bool insn_calls_kernel(const struct bpf_insn *insn);
/* Whether it refers to another instruction: a jump, a call, or the address of a callback. */
bool insn_has_target(const struct bpf_insn *insn);
/* From the place after its first half. */
int64_t insn_distance(const struct bpf_insn *insn);
/* False if its field cannot hold that. */
bool insn_set_distance(struct bpf_insn *insn, int64_t distance);
/* Whether it writes to memory other than the stack. */
bool flow_writes_memory(const struct flow *flow, uint32_t at);
