/* The loop that runs operations. Each jumps straight to the code of the next. */
#include "interpreter/operations.h"

#include "bytecode/helpers.h"
#include "bytecode/rewriter.h"
#include "interpreter/maps.h"
#include "interpreter/memory.h"

#define MOST_TAIL_CALLS 33
/* may_goto leaves its loop once this little fuel is left. */
#define LOW_FUEL 10000000

static void count_outcome(struct machine_program *program, size_t at, const uint64_t *registers,
                          uint64_t result)
{
    struct helper helper = helper_called_by(&program->code.flow->code.items[at]);
    uint64_t *words = &program->outcomes[OUTCOME_WORDS * at];
    if (helper.stores)
        words[WORD_FAILURES] += helper.sign == SIGN_NULL ? !result : (int32_t)result < 0;
    if (helper.wake_flags) {
        uint64_t flags = registers[helper.wake_flags];
        words[WORD_WAKE_UPS] += !(flags & BPF_RB_NO_WAKEUP) + (flags == BPF_RB_FORCE_WAKEUP);
    }
}

static struct machine_program *tail_call_target(struct machine *machine, const uint64_t *registers)
{
    struct machine_map *table = map_of(machine, registers[BPF_REG_2]);
    if (!table || machine->tail_calls == MOST_TAIL_CALLS)
        return NULL;

    struct machine_program *target = map_program_at(machine, table, (uint32_t)registers[BPF_REG_3]);
    machine->tail_calls += target != NULL;
    return target;
}

#define NEXT(step)                                                                                 \
    do {                                                                                           \
        operation += (step);                                                                       \
        goto *labels[operation->kind];                                                             \
    } while (0)
#define DESTINATION registers[operation->destination]
#define OPERAND (registers[operation->source] + operation->constant)

#define CALCULATE_IN(width, name, value)                                                           \
    name##_##width:                                                                                \
    {                                                                                              \
        WITH_OPERANDS(width, DESTINATION, OPERAND);                                                \
        DESTINATION = (uint##width##_t)(value);                                                    \
        NEXT(1);                                                                                   \
    }
#define CALCULATE(name, code, value) CALCULATE_IN(64, name, value) CALCULATE_IN(32, name, value)

/* Only a jump back can make a run longer than its code. */
#define JUMP_NOW()                                                                                 \
    do {                                                                                           \
        operation->taken++;                                                                        \
        if (operation->offset <= 0 && !burn_fuel(machine, 1 - (int64_t)operation->offset))         \
            goto stop;                                                                             \
        NEXT(operation->offset);                                                                   \
    } while (0)

#define TEST_IN(width, name, condition)                                                            \
    name##_##width:                                                                                \
    {                                                                                              \
        WITH_OPERANDS(width, DESTINATION, OPERAND);                                                \
        if (condition)                                                                             \
            JUMP_NOW();                                                                            \
        NEXT(1);                                                                                   \
    }
#define TEST(name, code, condition) TEST_IN(64, name, condition) TEST_IN(32, name, condition)

#define LOAD_FROM(width, address)                                                                  \
    {                                                                                              \
        uint##width##_t value = 0;                                                                 \
        const char *place = (address);                                                             \
        if (!place)                                                                                \
            goto stop;                                                                             \
        memcpy(&value, place, sizeof value);                                                       \
        DESTINATION = value;                                                                       \
        NEXT(1);                                                                                   \
    }
#define STORE_TO(width, address)                                                                   \
    {                                                                                              \
        uint##width##_t value = (uint##width##_t)OPERAND;                                          \
        char *place = (address);                                                                   \
        if (!place)                                                                                \
            goto stop;                                                                             \
        memcpy(place, &value, sizeof value);                                                       \
        NEXT(1);                                                                                   \
    }

// clang-format off
#define ACCESS(width, code)                                                                        \
    LOAD_##width:                                                                                  \
        LOAD_FROM(width, memory_read(machine, registers[operation->source] + operation->offset, (width) / 8)) \
    STORE_##width:                                                                                 \
        STORE_TO(width, memory_write(machine, DESTINATION + operation->offset, (width) / 8))       \
    LOAD_STACK_##width:                                                                            \
        LOAD_FROM(width, frame + operation->offset)                                                \
    STORE_STACK_##width:                                                                           \
        STORE_TO(width, frame + operation->offset)

#define LABEL(name) [DO_##name] = &&name,
#define TWO_LABELS(name, code, value) LABEL(name##_64) LABEL(name##_32)
#define FOUR_LABELS(width, code)                                                                   \
    LABEL(LOAD_##width) LABEL(STORE_##width) LABEL(LOAD_STACK_##width) LABEL(STORE_STACK_##width)

/* NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity) */
static uint64_t run(struct machine *machine, struct machine_program *program, uint32_t start,
                    uint64_t *registers, char *frame)
{
    static const void *const plain[DO_COUNT] = {
        OTHERS(LABEL) ARITHMETIC(TWO_LABELS) CONDITIONS(TWO_LABELS) SIZES(FOUR_LABELS)
    };
    static const void *const watched[DO_COUNT] = {[0 ... DO_COUNT - 1] = &&watch};
    const void *const *labels = machine->watcher ? watched : plain;
    struct decoded *operation = NULL;
    size_t at = 0;

enter:
    operation = program->operations + start;
    program->entries[start]++;
    if (!burn_fuel(machine, program->lengths[start]))
        goto stop;
    NEXT(0);

watch:
    at = (size_t)(operation - program->operations);
    if (machine->watcher(machine->watcher_context, (uint32_t)at, registers, machine->depth - 1))
        goto *plain[operation->kind];
    machine_fault(machine, FAULT_INVALID, "its watcher stopped it");
    goto stop;

    ARITHMETIC(CALCULATE)
    CONDITIONS(TEST)
    SIZES(ACCESS)

MOVE_PAST_NEXT:
    DESTINATION = OPERAND;
    NEXT(2);

LOW_HALF:
    DESTINATION = (uint32_t)DESTINATION;
    NEXT(2);

RARE:
    execute_rare(machine, &program->code.flow->code.items[operation - program->operations], registers);
    if (machine->fault.kind)
        goto stop;
    NEXT(1);

MAY_GOTO:
    if (machine->fuel > LOW_FUEL)
        NEXT(1);
JUMP:
    JUMP_NOW();

CALL:
    at = (size_t)(operation - program->operations);
    registers[BPF_REG_0] = execute_function(machine, program, (uint32_t)((int64_t)at + operation->offset), &registers[BPF_REG_1]);
    if (machine->fault.kind)
        goto stop;
    NEXT(1);

HELPER: {
    helper_function *helper = (helper_function *)(uintptr_t)operation->constant;
    machine->helper_calls++;
    registers[BPF_REG_0] = helper(machine, &registers[BPF_REG_1]);
    if (machine->fault.kind)
        goto stop;
    if (operation->offset == WATCH_ALL || (operation->offset && registers[BPF_REG_0]))
        count_outcome(program, (size_t)(operation - program->operations), registers, registers[BPF_REG_0]);
    NEXT(1);
}

TAIL_CALL: {
    struct machine_program *target = tail_call_target(machine, registers);
    if (machine->fault.kind)
        goto stop;
    if (!target)
        NEXT(1);
    operation->taken++;
    program = target;
    start = 0;
    goto enter;
}

EXIT:
    return registers[BPF_REG_0];

GAP:
    machine_fault(machine, FAULT_UNSUPPLIED, "%s", (const char *)(uintptr_t)operation->constant);
    goto stop;

INVALID:
    machine_fault(machine, FAULT_INVALID, "this is no valid instruction");
stop:
    /* The innermost function is the first to say where. */
    if (machine->fault.at == NOWHERE) {
        machine->fault.program = program->number;
        machine->fault.at = (uint32_t)(operation - program->operations);
    }
    return 0;
}
// clang-format on

uint64_t execute_function(struct machine *machine, struct machine_program *program, uint32_t at,
                          const uint64_t *arguments)
{
    uint64_t registers[ZERO_REGISTER + 1] = {0};
    if (machine->depth == MOST_FRAMES)
        return machine_fault(machine, FAULT_INVALID, "its calls go over %d deep", MOST_FRAMES);

    memcpy(&registers[BPF_REG_1], arguments, 5 * sizeof *arguments);
    registers[BPF_REG_10] = POINTER(REGION_STACK, machine->depth, FRAME_BYTES);
    machine->regions[REGION_STACK].slots = ++machine->depth;
    char *frame = (char *)machine->stack + (size_t)machine->depth * FRAME_BYTES;
    uint64_t result = run(machine, program, at, registers, frame);
    machine->regions[REGION_STACK].slots = --machine->depth;
    return result;
}
