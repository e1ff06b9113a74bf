/* Instructions in the form in which they are run. Private to this folder. */
#pragma once

#include "interpreter/machine.h"

/* It holds 0. An operand is a register plus a constant, so one form serves for either. */
#define ZERO_REGISTER REGISTER_COUNT

/* NAME, its code, and its value from the destination `a` and the operand `b`, of `bits` bits. */
#define ARITHMETIC(X)                                                                              \
    X(ADD, BPF_ADD, a + b)                                                                         \
    X(SUB, BPF_SUB, a - b)                                                                         \
    X(MUL, BPF_MUL, (a * b))                                                                       \
    X(DIV, BPF_DIV, b ? a / b : 0)                                                                 \
    X(MOD, BPF_MOD, b ? a % b : a)                                                                 \
    X(OR, BPF_OR, a | b)                                                                           \
    X(AND, BPF_AND, (a & b))                                                                       \
    X(XOR, BPF_XOR, a ^ b)                                                                         \
    X(LSH, BPF_LSH, a << (b & (bits - 1)))                                                         \
    X(RSH, BPF_RSH, a >> (b & (bits - 1)))                                                         \
    X(ARSH, BPF_ARSH, (with_sign)a >> (b & (bits - 1)))                                            \
    X(NEG, BPF_NEG, -a)                                                                            \
    X(MOV, BPF_MOV, b)

#define CONDITIONS(X)                                                                              \
    X(JEQ, BPF_JEQ, a == b)                                                                        \
    X(JNE, BPF_JNE, a != b)                                                                        \
    X(JSET, BPF_JSET, (a & b))                                                                     \
    X(JGT, BPF_JGT, a > b)                                                                         \
    X(JGE, BPF_JGE, a >= b)                                                                        \
    X(JLT, BPF_JLT, a < b)                                                                         \
    X(JLE, BPF_JLE, a <= b)                                                                        \
    X(JSGT, BPF_JSGT, (with_sign)a > (with_sign)b)                                                 \
    X(JSGE, BPF_JSGE, (with_sign)a >= (with_sign)b)                                                \
    X(JSLT, BPF_JSLT, (with_sign)a < (with_sign)b)                                                 \
    X(JSLE, BPF_JSLE, (with_sign)a <= (with_sign)b)

/* Declares what those are written in. */
#define WITH_OPERANDS(width, destination, operand)                                                 \
    typedef int##width##_t with_sign __attribute__((unused));                                      \
    const int bits __attribute__((unused)) = width;                                                \
    const uint##width##_t a __attribute__((unused)) = (uint##width##_t)(destination);              \
    const uint##width##_t b __attribute__((unused)) = (uint##width##_t)(operand)

#define SIZES(X) X(8, BPF_B) X(16, BPF_H) X(32, BPF_W) X(64, BPF_DW)

#define OTHERS(X)                                                                                  \
    X(INVALID)                                                                                     \
    X(GAP)                                                                                         \
    X(MOVE_PAST_NEXT) /* a 64-bit constant, or a move and the addition after it */                 \
    X(LOW_HALF)       /* two shifts that clear the upper half */                                   \
    X(RARE)           /* what execute_rare() does */                                               \
    X(JUMP)                                                                                        \
    X(MAY_GOTO)                                                                                    \
    X(CALL)                                                                                        \
    X(HELPER)                                                                                      \
    X(TAIL_CALL)                                                                                   \
    X(EXIT)

#define IN_BOTH_WIDTHS(name, code, value) DO_##name##_64, DO_##name##_32,
#define IN_FOUR_WAYS(bits, code)                                                                   \
    DO_LOAD_##bits, DO_STORE_##bits, DO_LOAD_STACK_##bits, DO_STORE_STACK_##bits,
#define ALONE(name) DO_##name,

enum operation_kind {
    OTHERS(ALONE) ARITHMETIC(IN_BOTH_WIDTHS) CONDITIONS(IN_BOTH_WIDTHS) SIZES(IN_FOUR_WAYS) DO_COUNT
};

enum watched_outcome { WATCH_NOTHING, WATCH_NONZERO, WATCH_ALL };

struct decoded {
    uint8_t kind;
    uint8_t destination;
    uint8_t source;
    /* Of an access; from a jump or call to its target; or a helper's enum watched_outcome. */
    int32_t offset;
    uint64_t constant;
    uint64_t taken; /* how often it has jumped, or made its tail call */
};

typedef uint64_t helper_function(struct machine *machine, const uint64_t *arguments);

/* decode.c. What is invalid faults only if it is reached, as a verifier skips dead code. */
struct decoded *decode_program(struct machine *machine, struct machine_code code);
/* execute.c: runs the function that begins at `at`, in a new frame. */
uint64_t execute_function(struct machine *machine, struct machine_program *program, uint32_t at,
                          const uint64_t *arguments);
/* rare.c: signed division, extension, byte order and atomics. */
void execute_rare(struct machine *machine, const struct bpf_insn *insn, uint64_t *registers);
bool rare_is_valid(const struct bpf_insn *insn);
/* calls.c. NULL for a helper that the machine lacks. */
helper_function *helper_numbered(int32_t number);
/* machine.c. Faults, and is false. */
bool run_out_of_fuel(struct machine *machine);

static inline bool burn_fuel(struct machine *machine, int64_t amount)
{
    machine->fuel -= amount;
    return machine->fuel >= 0 || run_out_of_fuel(machine);
}
