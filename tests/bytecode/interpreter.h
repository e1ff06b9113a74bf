/* Runs a subset of BPF in user space, to hold the rewriter against. */
#pragma once

#include "bytecode/flow.h"

/* The maps that a program can name, by these in place of descriptors. */
enum { DATA_MAP = 1, COUNTS_MAP = 2 };

#define DATA_WORDS 16

struct machine {
    uint32_t stack_bytes; /* that each function may use */
    uint64_t most_steps;
    uint64_t data[DATA_WORDS];
    LIST(uint64_t) counts; /* the value of COUNTS_MAP; may be empty */
    uint64_t *visits;      /* for each instruction; may be NULL */
    uint64_t helper_calls;
    uint64_t result;
};

/* False for what the kernel would refuse, such as reading a register that holds nothing. */
bool interpret(code_list code, struct machine *machine);
/*
 * Runs the program as it is and rewritten. Returns how the two differ, or the counts from what
 * really ran; NULL if they do not. `ran` is whether it could be rewritten and run at all.
 */
const char *rewriting_fault(code_list code, uint32_t stack_bytes, uint64_t seed, bool *ran);
