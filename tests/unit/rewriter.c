/* The rewriter, against an interpreter. tests/live/work.bats holds it against the kernel. */
#include "../bytecode/random_program.h"
#include "support.h"

#include "bytecode/rewriter.h"

#define MOVE(number, constant)                                                                     \
    {                                                                                              \
        BPF_ALU64 | BPF_MOV | BPF_K, number, 0, 0, constant                                        \
    }
#define JUMP(distance)                                                                             \
    {                                                                                              \
        BPF_JMP | BPF_JNE | BPF_K, 0, 0, distance, 0                                               \
    }
#define EXIT                                                                                       \
    {                                                                                              \
        BPF_JMP | BPF_EXIT, 0, 0, 0, 0                                                             \
    }
#define CODE(...)                                                                                  \
    ((code_list){(struct bpf_insn[]){__VA_ARGS__}, COUNT_OF(((struct bpf_insn[]){__VA_ARGS__})), 0})

static const char *refusal(struct pool *pool, code_list code, uint32_t stack_bytes)
{
    struct error err;
    struct flow flow;
    struct rewriting rewriting;
    return flow_build(pool, code, (offset_list){0}, &flow, &err) &&
                   rewrite(pool, &flow, COUNTS_MAP, stack_bytes, &rewriting, &err)
               ? ""
               : pool_strdup(pool, err.message);
}

Test(rewriter, random_programs_do_the_same_and_are_counted_exactly)
{
    int borrowing = 0;
    for (uint64_t seed = 1; seed <= 2000; seed++) {
        SCOPED_POOL(pool);
        bool ran = false;
        code_list code = random_program(pool, seed, DATA_MAP);
        const char *fault = rewriting_fault(code, RANDOM_STACK_BYTES, seed, &ran);
        cr_assert(ran && !fault, "seed %d: %s", (int)seed, ran ? fault : "it does not run");
        borrowing += strstr(refusal(pool, code, 512), "no register or stack to spare") != NULL;
    }
    cr_expect_gt(borrowing, 200, "too few had every register in use");
}

Test(rewriter, code_that_is_not_well_formed_is_refused)
{
    SCOPED_POOL(pool);
    struct bpf_insn wide = {BPF_LD | BPF_IMM | BPF_DW, 0, 0, 0, 0};
    cr_expect_str_empty(refusal(pool, CODE(MOVE(0, 0), JUMP(0), EXIT), 0));
    EXPECT_HAS(refusal(pool, CODE(MOVE(0, 0), JUMP(1), EXIT), 0), "leads to no instruction");
    EXPECT_HAS(refusal(pool, CODE(JUMP(1), wide, {0}, EXIT), 0), "leads to no instruction");
    EXPECT_HAS(refusal(pool, CODE(MOVE(0, 0), wide), 0), "cut off");
    EXPECT_HAS(refusal(pool, CODE(MOVE(11, 0), EXIT), 0), "register that is not known");
}

Test(rewriter, a_jump_that_would_no_longer_reach_is_refused)
{
    SCOPED_POOL(pool);
    code_list code = {0};
    PUSH(pool, code, (struct bpf_insn)MOVE(0, 0));
    PUSH(pool, code, (struct bpf_insn)JUMP(10000));
    for (int i = 0; i < 10000; i++)
        PUSH(pool, code, (struct bpf_insn)JUMP(0));
    PUSH(pool, code, (struct bpf_insn)EXIT);
    EXPECT_HAS(refusal(pool, code, 0), "the jump at instruction 1 would be too long");
}
