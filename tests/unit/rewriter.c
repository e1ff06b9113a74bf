/* The rewriter, against the interpreter. tests/live/work.bats holds it against the kernel. */
#include "../bytecode/trial.h"
#include "code.h"
#include "support.h"

#include "bytecode/failure_paths.h"
#include "bytecode/rewriter.h"

static const char *refusal(struct pool *pool, code_list code, uint32_t stack_bytes)
{
    struct error err;
    struct flow flow;
    struct rewriting rewriting;
    return flow_build(pool, code, (offset_list){0}, &flow, &err) &&
                   rewrite(pool, &flow, RANDOM_MAPS, stack_bytes, &rewriting, &err)
               ? ""
               : pool_strdup(pool, err.message);
}

Test(rewriter, random_programs_do_the_same_and_are_counted_exactly)
{
    int borrowing = 0;
    for (uint64_t seed = 1; seed <= 2000; seed++) {
        SCOPED_POOL(pool);
        bool ran = false;
        code_list code = random_program(pool, seed, WITH_SIGNS, NULL);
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

/* Whether that instruction is reached only when a helper fails. */
static bool is_for_failure_after(code_list code, uint32_t at, const uint64_t *runs)
{
    SCOPED_POOL(pool);
    struct error err;
    struct flow flow;
    cr_assert(flow_build(pool, code, (offset_list){0}, &flow, &err), "%s", err.message);
    return failure_paths(pool, &flow, runs)[flow.basic_block_of[at]];
}

static bool is_for_failure(code_list code, uint32_t at)
{
    return is_for_failure_after(code, at, (uint64_t[8]){0});
}

Test(failure_paths, leave_out_what_follows_a_failure_that_has_happened)
{
    code_list code =
        CODE(CALL(map_lookup_elem), IF(0, JNE, 0, 2), IF(6, JEQ, 0, 1), MOVE(0, 1), EXIT);
    cr_expect(is_for_failure_after(code, 3, (uint64_t[]){9, 0, 0, 9}));
    cr_expect_not(is_for_failure_after(code, 3, (uint64_t[]){9, 9, 0, 9}));
}

Test(failure_paths, follow_what_each_helper_returns_when_it_fails)
{
    cr_expect(is_for_failure(CODE(CALL(map_lookup_elem), IF(0, JNE, 0, 1), MOVE(0, 1), EXIT), 2));
    cr_expect_not(
        is_for_failure(CODE(CALL(map_lookup_elem), IF(0, JEQ, 0, 1), MOVE(0, 1), EXIT), 2));
    cr_expect(is_for_failure(CODE(CALL(map_update_elem), IF(0, JEQ, 0, 1), MOVE(0, 1), EXIT), 2));
    cr_expect_not(
        is_for_failure(CODE(CALL(map_update_elem), IF(0, JNE, 0, 1), MOVE(0, 1), EXIT), 2));
    cr_expect(is_for_failure(CODE(CALL(get_stackid), IF(0, JSGT, -1, 1), MOVE(0, 1), EXIT), 2));
    cr_expect_not(is_for_failure(CODE(CALL(get_stackid), IF(0, JEQ, 0, 1), MOVE(0, 1), EXIT), 2));
    cr_expect_not(
        is_for_failure(CODE(CALL(get_prandom_u32), IF(0, JNE, 0, 1), MOVE(0, 1), EXIT), 2));
}

Test(failure_paths, follow_a_result_through_the_stack_but_not_past_another_value)
{
    const struct bpf_insn spill = {BPF_STX | BPF_MEM | BPF_DW, 10, 0, -8, 0};
    const struct bpf_insn fill = {BPF_LDX | BPF_MEM | BPF_DW, 6, 10, -8, 0};
    cr_expect(is_for_failure(CODE(CALL(map_update_elem), spill, CALL(ktime_get_ns), fill,
                                  IF(6, JEQ, 0, 1), MOVE(0, 1), EXIT),
                             5));
    cr_expect_not(is_for_failure(CODE(CALL(map_update_elem), IF(6, JEQ, 0, 1), MOVE(0, 7),
                                      IF(0, JEQ, 0, 1), MOVE(0, 1), EXIT),
                                 4));
}

Test(failure_paths, leave_out_code_that_has_another_way_in)
{
    cr_expect_not(is_for_failure(
        CODE(IF(1, JEQ, 0, 2), CALL(map_lookup_elem), IF(0, JNE, 0, 1), MOVE(0, 1), EXIT), 3));
}
