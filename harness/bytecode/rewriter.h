/*
 * Makes a BPF program count how often each of its basic blocks runs, and what comes of its calls
 * that store a record. It changes nothing else.
 */
#pragma once

#include "bytecode/flow.h"

/* The words that count what came of one call. */
enum outcome_word {
    WORD_FAILURES,
    WORD_WAKE_UPS, /* its flags allowed one; twice if they forced it */
    OUTCOME_WORDS,
};

struct rewriting {
    code_list code;
    uint32_t *moved;    /* for each original instruction: where a jump to it now leads */
    uint32_t *outcomes; /* likewise: the first of its outcome words, or NOWHERE */
};

/* How many 64-bit words its counts take. */
size_t rewrite_word_count(const struct flow *flow);
/* As in struct rewriting. */
uint32_t *rewrite_outcomes(struct pool *pool, const struct flow *flow);
/*
 * Basic block N adds to the Nth 64-bit word of the first value of the array `counts_fd`. No
 * function of the program may use more than `stack_bytes` of its stack.
 */
bool rewrite(struct pool *pool, const struct flow *flow, int counts_fd, uint32_t stack_bytes,
             struct rewriting *rewriting, struct error *err);
/*
 * From the rewritten program as the kernel gives it back: for each basic block, whether the
 * verifier kept it.
 */
bool *rewrite_kept(struct pool *pool, const struct flow *flow, code_list verified,
                   uint32_t counts_id);
/* Whether the verifier leaves that instruction in the original program. */
bool rewrite_keeps_insn(const struct flow *flow, const bool *kept, uint32_t at);
