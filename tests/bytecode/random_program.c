#include "random_program.h"

#include "base/random.h"

#define MOST_FUNCTIONS 3
/* Registers 0 to 8 hold numbers between statements, and this one counts a loop. */
#define COUNTER BPF_REG_9
#define NUMBERS 9

struct pending_call {
    size_t at;
    size_t function;
};

struct writer {
    struct pool *pool;
    uint64_t random;
    int data_fd;
    code_list code;
    size_t function; /* that is being written; it calls only later ones */
    size_t function_count;
    LIST(struct pending_call) calls;
};

static int below(struct writer *self, int bound)
{
    return (int)random_below(&self->random, (size_t)bound);
}

static size_t emit(struct writer *self, int code, int destination, int source, int offset,
                   int constant)
{
    PUSH(self->pool, self->code,
         (struct bpf_insn){(uint8_t)code, (uint8_t)destination & 0xf, (uint8_t)source & 0xf,
                           (int16_t)offset, constant});
    return self->code.count - 1;
}

static void point_at_data(struct writer *self, int number)
{
    emit(self, BPF_LD | BPF_IMM | BPF_DW, number, BPF_PSEUDO_MAP_VALUE, 0, self->data_fd);
    emit(self, 0, 0, 0, 0, 8 * below(self, DATA_WORDS));
}

static void load_data(struct writer *self, int first, int last)
{
    for (int number = first; number <= last; number++) {
        point_at_data(self, number);
        emit(self, BPF_LDX | BPF_MEM | BPF_DW, number, number, 0, 0);
    }
}

static void land(struct writer *self, size_t jump)
{
    self->code.items[jump].off = (int16_t)(self->code.count - jump - 1);
}

static void write_call(struct writer *self)
{
    size_t later = self->function + 1 + (size_t)below(self, MOST_FUNCTIONS);
    if (later < self->function_count)
        PUSH(
            self->pool, self->calls,
            (struct pending_call){emit(self, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0), later});
    else
        emit(self, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_prandom_u32);
    load_data(self, later < self->function_count ? 1 : 0, 5);
}

static void write_simple(struct writer *self)
{
    static const int operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_XOR, BPF_MOV};
    int first = below(self, NUMBERS);
    int other = (first + 1 + below(self, NUMBERS - 1)) % NUMBERS;
    int place = -8 * (1 + below(self, RANDOM_STACK_BYTES / 8));
    int operation = operations[below(self, COUNT_OF(operations))];
    switch (below(self, 7)) {
    case 0:
        emit(self, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, first, place, 0);
        break;
    case 1:
        emit(self, BPF_LDX | BPF_MEM | BPF_DW, first, BPF_REG_10, place, 0);
        break;
    case 2:
        point_at_data(self, first);
        emit(self, BPF_STX | BPF_ATOMIC | BPF_DW, first, other, 0, BPF_ADD);
        load_data(self, first, first);
        break;
    case 3:
        write_call(self);
        break;
    case 4:
        emit(self, BPF_ALU | BPF_XOR | BPF_K, first, 0, 0, below(self, 1000));
        break;
    default:
        emit(self, BPF_ALU64 | operation | BPF_X, first, other, 0, 0);
    }
}

static void write_branch(struct writer *self)
{
    int first = below(self, NUMBERS);
    size_t skip = emit(self, BPF_JMP | (below(self, 2) ? BPF_JGT : BPF_JSGT) | BPF_X, first,
                       (first + 1 + below(self, NUMBERS - 1)) % NUMBERS, 0, 0);
    write_simple(self);
    if (below(self, 2)) {
        size_t past = emit(self, BPF_JMP | BPF_JA, 0, 0, 0, 0);
        land(self, skip);
        write_simple(self);
        skip = past;
    }
    land(self, skip);
}

static void write_loop(struct writer *self)
{
    size_t top = emit(self, BPF_ALU64 | BPF_MOV | BPF_K, COUNTER, 0, 0, 1 + below(self, 3)) + 1;
    (below(self, 2) ? write_branch : write_simple)(self);
    emit(self, BPF_ALU64 | BPF_SUB | BPF_K, COUNTER, 0, 0, 1);
    emit(self, BPF_JMP | BPF_JNE | BPF_K, COUNTER, 0, (int)top - (int)self->code.count - 1, 0);
}

/* The registers that go into the result are in use all the way to it. */
static void write_function(struct writer *self)
{
    static void (*const statements[])(struct writer *) = {write_simple, write_simple, write_branch,
                                                          write_loop};
    bool uses_all = below(self, 2);
    load_data(self, 0, 0);
    load_data(self, self->function ? 6 : 1, COUNTER);
    for (int place = 8; place <= RANDOM_STACK_BYTES; place += 8)
        emit(self, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, below(self, NUMBERS), -place, 0);
    for (int left = 1 + below(self, self->function ? 3 : 8); left > 0; left--)
        statements[below(self, COUNT_OF(statements))](self);
    for (int number = 1; number <= COUNTER; number++)
        if (uses_all || below(self, 2))
            emit(self, BPF_ALU64 | BPF_XOR | BPF_X, 0, number, 0, 0);
    for (int place = 8; place <= RANDOM_STACK_BYTES; place += 8) {
        emit(self, BPF_LDX | BPF_MEM | BPF_DW, 1, BPF_REG_10, -place, 0);
        emit(self, BPF_ALU64 | BPF_ADD | BPF_X, 0, 1, 0, 0);
    }
    emit(self, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static bool is_called(const struct writer *self)
{
    EACH(call, self->calls)
        if (call->function == self->function)
            return true;
    return self->function == 0;
}

code_list random_program(struct pool *pool, uint64_t seed, int data_fd)
{
    struct writer self = {.pool = pool, .random = seed, .data_fd = data_fd};
    self.function_count = 1 + (size_t)below(&self, MOST_FUNCTIONS);
    for (; self.function < self.function_count; self.function++) {
        EACH(call, self.calls)
            if (call->function == self.function)
                self.code.items[call->at].imm = (int)(self.code.count - call->at - 1);
        if (is_called(&self))
            write_function(&self);
    }
    return self.code;
}
