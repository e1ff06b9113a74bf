/* BPF instructions, written out in a test. */
#pragma once

#include "bytecode/flow.h"

// clang-format off
#define MOVE(number, constant) {BPF_ALU64 | BPF_MOV | BPF_K, number, 0, 0, constant}
#define JUMP(distance) {BPF_JMP | BPF_JNE | BPF_K, 0, 0, distance, 0}
#define EXIT {BPF_JMP | BPF_EXIT, 0, 0, 0, 0}
#define CALL(helper) {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper}
#define IF(number, test, constant, distance) {BPF_JMP | BPF_##test | BPF_K, number, 0, distance, constant}
#define LOAD(to, from, offset) {BPF_LDX | BPF_MEM | BPF_DW, to, from, offset, 0}
#define STORE(to, offset, constant) {BPF_ST | BPF_MEM | BPF_DW, to, 0, offset, constant}
#define VALUE_OF(number, map) {BPF_LD | BPF_IMM | BPF_DW, number, BPF_PSEUDO_MAP_VALUE, 0, map}, {0}
// clang-format on
#define CODE(...)                                                                                  \
    ((code_list){(struct bpf_insn[]){__VA_ARGS__}, COUNT_OF(((struct bpf_insn[]){__VA_ARGS__})), 0})
