#include "random_program.h"

#include "base/random.h"

#define MOST_FUNCTIONS 3
/* Registers 0 to 8 hold numbers between statements, and this one counts a loop. */
#define COUNTER BPF_REG_9
#define NUMBERS 9

#define SIGN_EXTENDING 0x80
#define ONE_OF(self, choices) ((choices)[below(self, COUNT_OF(choices))])

const struct map_definition random_maps[RANDOM_MAPS] = {
    {"data", BPF_MAP_TYPE_ARRAY, "array", 4, 8 * DATA_WORDS, .max_entries = 1},
    {"hash", BPF_MAP_TYPE_HASH, "hash", 4, 8, .max_entries = 2},
    {"array", BPF_MAP_TYPE_ARRAY, "array", 4, 8, .max_entries = RANDOM_KEYS - 2},
    {"queue", BPF_MAP_TYPE_QUEUE, "queue", 0, 8, .max_entries = 2},
    {"stack", BPF_MAP_TYPE_STACK, "stack", 0, 8, .max_entries = 2},
};

struct pending_call {
    size_t at;
    size_t function;
};

struct writer {
    struct pool *pool;
    uint64_t random;
    enum instruction_set set;
    const int *fds;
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

static int fd_of(const struct writer *self, enum random_map map)
{
    return self->fds ? self->fds[map] : (int)map;
}

static void point_at_data(struct writer *self, int number)
{
    emit(self, BPF_LD | BPF_IMM | BPF_DW, number, BPF_PSEUDO_MAP_VALUE, 0, fd_of(self, DATA_MAP));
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

static void point_at_stack(struct writer *self, int number, int offset)
{
    emit(self, BPF_ALU64 | BPF_MOV | BPF_X, number, BPF_REG_10, 0, 0);
    emit(self, BPF_ALU64 | BPF_ADD, number, 0, 0, offset);
}

/* What the helper returns is added to the data, or for a lookup, register 6 to what it finds. */
static void write_map_call(struct writer *self)
{
    static const int keyed[] = {BPF_FUNC_map_lookup_elem, BPF_FUNC_map_update_elem,
                                BPF_FUNC_map_update_elem, BPF_FUNC_map_delete_elem};
    static const int queued[] = {BPF_FUNC_map_push_elem, BPF_FUNC_map_push_elem,
                                 BPF_FUNC_map_pop_elem};
    static const enum random_map maps[] = {HASH_MAP,  HASH_MAP,  HASH_MAP,
                                           ARRAY_MAP, QUEUE_MAP, STACK_MAP};
    enum random_map map = ONE_OF(self, maps);
    int helper = map >= QUEUE_MAP ? ONE_OF(self, queued) : ONE_OF(self, keyed);
    emit(self, BPF_ALU64 | BPF_AND | BPF_K, 0, 0, 0, RANDOM_KEYS - 1);
    emit(self, BPF_STX | BPF_MEM | BPF_W, BPF_REG_10, 0, -8, 0);
    emit(self, BPF_LD | BPF_IMM | BPF_DW, 1, BPF_PSEUDO_MAP_FD, 0, fd_of(self, map));
    emit(self, 0, 0, 0, 0, 0);
    point_at_stack(self, 2, -8);
    if (helper == BPF_FUNC_map_update_elem)
        point_at_stack(self, 3, -16);
    emit(self, BPF_ALU64 | BPF_MOV | BPF_K, map >= QUEUE_MAP ? 3 : 4, 0, 0, below(self, 5) % 3);
    emit(self, BPF_JMP | BPF_CALL, 0, 0, 0, helper);

    if (helper == BPF_FUNC_map_lookup_elem) {
        emit(self, BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1, 0);
        emit(self, BPF_STX | BPF_ATOMIC | BPF_DW, 0, 6, 0, BPF_ADD);
    } else {
        point_at_data(self, 1);
        emit(self, BPF_STX | BPF_ATOMIC | BPF_W, 1, 0, 0, BPF_ADD);
    }
    load_data(self, 0, 5);
}

/* Small numbers make zeroes, equal operands and shifts that are in range. */
static int any_constant(struct writer *self)
{
    return below(self, 2) ? below(self, 5) - 2 : (int)random_next(&self->random);
}

static void write_arithmetic(struct writer *self, int first, int other)
{
    static const int operations[] = {BPF_ADD, BPF_SUB,  BPF_MUL, BPF_DIV, BPF_MOD,
                                     BPF_OR,  BPF_AND,  BPF_XOR, BPF_LSH, BPF_RSH,
                                     BPF_MOV, BPF_ARSH, BPF_NEG, BPF_END};
    int operation = ONE_OF(self, operations);
    int class = below(self, 2) ? BPF_ALU64 : BPF_ALU;
    bool has_sign = self->set >= WITH_SIGNS && below(self, 2);
    bool divides = operation == BPF_DIV || operation == BPF_MOD;
    bool shifts = operation == BPF_LSH || operation == BPF_RSH || operation == BPF_ARSH;
    int constant = shifts ? below(self, class == BPF_ALU ? 32 : 64) : any_constant(self);
    if (operation == BPF_NEG)
        emit(self, class | BPF_NEG, first, 0, 0, 0);
    else if (operation == BPF_END)
        emit(self, BPF_END | (has_sign ? BPF_ALU64 : BPF_ALU | BPF_TO_BE * below(self, 2)), first,
             0, 0, 16 << below(self, 3));
    else if (operation == BPF_MOV && has_sign)
        emit(self, class | BPF_MOV | BPF_X, first, other,
             8 << below(self, class == BPF_ALU ? 2 : 3), 0);
    else if (below(self, 2) || (divides && !constant))
        emit(self, class | operation | BPF_X, first, other, divides && has_sign, 0);
    else
        emit(self, class | operation | BPF_K, first, 0, divides && has_sign, constant);
}

static void write_atomic(struct writer *self, int first, int other)
{
    static const int changes[] = {BPF_ADD,
                                  BPF_OR,
                                  BPF_AND,
                                  BPF_XOR,
                                  BPF_ADD | BPF_FETCH,
                                  BPF_OR | BPF_FETCH,
                                  BPF_AND | BPF_FETCH,
                                  BPF_XOR | BPF_FETCH,
                                  BPF_XCHG,
                                  BPF_CMPXCHG};
    int change = self->set >= WITH_ATOMICS && first ? ONE_OF(self, changes) : BPF_ADD;
    point_at_data(self, first);
    if (change == BPF_CMPXCHG && below(self, 2))
        emit(self, BPF_LDX | BPF_MEM | BPF_DW, 0, first, 0, 0);
    emit(self, BPF_STX | BPF_ATOMIC | (below(self, 2) ? BPF_W : BPF_DW), first, other, 0, change);
    load_data(self, first, first);
}

static void write_access(struct writer *self, int first, int other)
{
    static const int sizes[] = {BPF_B, BPF_H, BPF_W, BPF_DW};
    int size = ONE_OF(self, sizes);
    bool is_on_stack = below(self, 2);
    int base = is_on_stack ? BPF_REG_10 : first;
    int offset = is_on_stack ? -8 * (1 + below(self, RANDOM_STACK_BYTES / 8)) : 0;
    bool has_sign = self->set >= WITH_SIGNS && size != BPF_DW && below(self, 2);
    if (!is_on_stack)
        point_at_data(self, first);

    int kind = below(self, 3);
    if (kind == 0)
        emit(self, BPF_STX | BPF_MEM | size, base, other, offset, 0);
    else if (kind == 1)
        emit(self, BPF_ST | BPF_MEM | size, base, 0, offset, any_constant(self));
    else
        emit(self, BPF_LDX | (has_sign ? SIGN_EXTENDING : BPF_MEM) | size, other, base, offset, 0);
    if (!is_on_stack)
        load_data(self, first, first);
}

static int other_than(struct writer *self, int first)
{
    return (first + 1 + below(self, NUMBERS - 1)) % NUMBERS;
}

static void write_simple(struct writer *self)
{
    int first = below(self, NUMBERS);
    int other = other_than(self, first);
    switch (below(self, 9)) {
    case 0:
    case 1:
        write_access(self, first, other);
        break;
    case 2:
        write_atomic(self, first, other);
        break;
    case 3:
        write_call(self);
        break;
    case 4:
    case 5:
        write_map_call(self);
        break;
    default:
        write_arithmetic(self, first, other);
    }
}

static void write_branch(struct writer *self)
{
    static const int tests[] = {BPF_JEQ, BPF_JNE,  BPF_JSET, BPF_JGT,  BPF_JGE, BPF_JLT,
                                BPF_JLE, BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE};
    int first = below(self, NUMBERS);
    int test = ONE_OF(self, tests);
    test |= below(self, 2) ? BPF_JMP : BPF_JMP32;
    size_t skip = below(self, 2) ? emit(self, test | BPF_X, first, other_than(self, first), 0, 0)
                                 : emit(self, test | BPF_K, first, 0, 0, any_constant(self));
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
    for (int left = 1 + below(self, self->function ? 3 : 14); left > 0; left--)
        statements[below(self, COUNT_OF(statements))](self);
    for (int number = 1; number <= COUNTER; number++)
        if (uses_all || below(self, 2))
            emit(self, BPF_ALU64 | BPF_XOR | BPF_X, 0, number, 0, 0);
    for (int place = 8; place <= RANDOM_STACK_BYTES; place += 8) {
        emit(self, BPF_LDX | BPF_MEM | BPF_DW, 1, BPF_REG_10, -place, 0);
        emit(self, BPF_ALU64 | BPF_ADD | BPF_X, 0, 1, 0, 0);
    }
    point_at_data(self, 1);
    emit(self, BPF_STX | BPF_ATOMIC | BPF_DW, 1, 0, 0, BPF_ADD);
    emit(self, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static bool is_called(const struct writer *self)
{
    EACH(call, self->calls)
        if (call->function == self->function)
            return true;
    return self->function == 0;
}

code_list random_program(struct pool *pool, uint64_t seed, enum instruction_set set, const int *fds)
{
    struct writer self = {.pool = pool, .random = seed, .set = set, .fds = fds};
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

void random_data(uint64_t seed, uint64_t data[DATA_WORDS])
{
    static const uint64_t edges[] = {0, 1, UINT64_MAX, UINT64_C(1) << 63, UINT64_C(1) << 31};
    for (int word = 0; word < DATA_WORDS; word++) {
        size_t edge = random_below(&seed, 4 * COUNT_OF(edges));
        data[word] = edge < COUNT_OF(edges) ? edges[edge] : random_next(&seed);
    }
}
