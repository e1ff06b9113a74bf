/* Seeded random programs that both the interpreter and the kernel accept. */
#pragma once

#include "interpreter.h"

#define RANDOM_STACK_BYTES 32

/*
 * It has branches, loops, helper calls and subprograms, and often every register in use. It works
 * on the DATA_WORDS words of the array `data_fd`.
 */
code_list random_program(struct pool *pool, uint64_t seed, int data_fd);
