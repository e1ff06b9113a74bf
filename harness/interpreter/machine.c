#include "interpreter/operations.h"

#include "bytecode/rewriter.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

/* A run may take this many instructions on average, and the next at the most. */
#define FUEL_FOR_A_RUN 20000
#define MOST_FUEL 100000000

struct machine *machine_new(struct pool *pool, struct machine_options options)
{
    struct pool *own = pool_new();
    struct machine *machine = NEW(own, struct machine);
    pool_keep_if(pool, own, true);
    machine->pool = own;
    machine->cpus = options.cpus;
    machine->most_bytes = options.most_bytes;
    machine->tracks_lines = options.tracks_lines;
    machine->random = options.seed;
    machine->fuel = MOST_FUEL;
    machine->regions[REGION_STACK] = (struct region){.base = (char *)machine->stack,
                                                     .stride = FRAME_BYTES,
                                                     .readable = FRAME_BYTES,
                                                     .writable = FRAME_BYTES};
    return machine;
}

struct machine_program *machine_add_program(struct machine *machine, struct machine_code code)
{
    size_t length = code.flow->code.count;
    struct machine_program *program = NEW(machine->pool, struct machine_program);
    *program = (struct machine_program){
        .code = code,
        .number = (uint32_t)machine->programs.count,
        .outcomes = NEW_ARRAY(machine->pool, uint64_t, OUTCOME_WORDS * length),
        .lengths = NEW_ARRAY(machine->pool, uint32_t, length),
        .entries = NEW_ARRAY(machine->pool, uint64_t, length)};

    uint32_t start = 0;
    EACH(block, code.flow->basic_blocks) {
        start = block->begins_function ? block->start : start;
        program->lengths[start] = block->end - start;
    }

    PUSH(machine->pool, machine->programs, program);
    program->operations = decode_program(machine, code);
    return program;
}

uint64_t machine_fault(struct machine *machine, enum fault_kind kind, const char *format, ...)
{
    if (machine->fault.kind)
        return 0;

    va_list args;
    va_start(args, format);
    machine->fault = (struct fault){.kind = kind, .at = NOWHERE};
    vsnprintf(machine->fault.what, sizeof machine->fault.what, format, args);
    va_end(args);
    return 0;
}

bool run_out_of_fuel(struct machine *machine)
{
    return machine_fault(machine, FAULT_INVALID,
                         "it runs past the limit of %d instructions, or of %d a call on average",
                         MOST_FUEL, FUEL_FOR_A_RUN);
}

bool machine_run(struct machine *machine, struct machine_program *program, uint64_t argument,
                 uint64_t *result)
{
    if (machine->fault.kind)
        return false;

    machine->fuel = MIN(machine->fuel + FUEL_FOR_A_RUN, MOST_FUEL);
    machine->tail_calls = 0;
    *result = execute_function(machine, program, 0, (uint64_t[5]){argument});
    return !machine->fault.kind;
}

/* Only jumps that are taken are counted as it runs. The rest follows from those. */
uint64_t *machine_counts(struct pool *pool, const struct machine_program *program)
{
    const struct flow *flow = program->code.flow;
    const uint32_t *outcomes = rewrite_outcomes(pool, flow);
    uint64_t *counts = NEW_ARRAY(pool, uint64_t, rewrite_word_count(flow));
    EACH(block, flow->basic_blocks)
        if (block->jumps != NOWHERE)
            counts[block->jumps] += program->operations[block->end - 1].taken;

    EACH(block, flow->basic_blocks) {
        uint64_t *own = &counts[block - flow->basic_blocks.items];
        *own += program->entries[block->start];
        if (block->follows != NOWHERE)
            counts[block->follows] += *own - program->operations[block->end - 1].taken;
    }

    for (size_t at = 0; at < flow->code.count; at++)
        for (size_t word = 0; outcomes[at] != NOWHERE && word < OUTCOME_WORDS; word++)
            counts[outcomes[at] + word] = program->outcomes[OUTCOME_WORDS * at + word];
    return counts;
}
