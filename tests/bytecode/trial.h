/* Runs a program once in the interpreter, held to the verifier's rules on registers and stack. */
#pragma once

#include "random_program.h"

struct trial {
    struct machine *machine;
    uint64_t result;
    uint64_t *visits; /* for each instruction */
    uint64_t *counts; /* from machine_counts() */
};

/*
 * On the maps of random programs, and after them an array of `count_words` unless that is 0. False
 * for what the kernel would refuse, such as reading a register that holds nothing.
 */
bool trial_run(struct pool *pool, code_list code, uint32_t stack_bytes, size_t count_words,
               uint64_t seed, struct trial *trial);
/*
 * Runs the program as it is and rewritten. Returns how the two differ, or the counts from what
 * really ran; NULL if they do not. `ran` is whether it could be rewritten and run at all.
 */
const char *rewriting_fault(code_list code, uint32_t stack_bytes, uint64_t seed, bool *ran);
