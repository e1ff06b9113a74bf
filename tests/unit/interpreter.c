/* The interpreter's checks, its maps and its cache lines. Live tests hold it against the kernel. */
#include "code.h"
#include "support.h"

#include "interpreter/memory.h"

#include <errno.h>

enum { VARIABLES, CONSTANTS };

static struct machine_map *add_map(struct machine *machine, enum bpf_map_type type,
                                   uint32_t value_size, uint32_t entries, bool is_read_only)
{
    struct error err;
    struct map_definition definition = {"m",        type,    "type",       4,
                                        value_size, entries, is_read_only, .counter = NO_COUNTER};
    struct machine_map *map = machine_add_map(machine, definition, &err);
    cr_assert(map, "%s", err.message);
    return map;
}

static struct machine *new_machine(struct pool *pool)
{
    struct machine *machine = machine_new(pool, (struct machine_options){200, 1, 1 << 20, true});
    add_map(machine, BPF_MAP_TYPE_ARRAY, 16, 1, false);
    add_map(machine, BPF_MAP_TYPE_ARRAY, 16, 1, true);
    return machine;
}

static struct machine_program *add_code(struct machine *machine, code_list code)
{
    struct error err;
    struct flow *flow = NEW(machine->pool, struct flow);
    cr_assert(flow_build(machine->pool, code, (offset_list){0}, flow, &err), "%s", err.message);
    return machine_add_program(machine, (struct machine_code){.flow = flow});
}

static void expect_fault(code_list code, enum fault_kind kind, uint32_t at, const char *words)
{
    SCOPED_POOL(pool);
    uint64_t result = 0;
    struct machine *machine = new_machine(pool);
    cr_expect_not(machine_run(machine, add_code(machine, code), 0, &result), "%s", words);
    cr_expect_eq(machine->fault.kind, kind, "%s", words);
    cr_expect_eq(machine->fault.at, at, "%s is at %u", words, machine->fault.at);
    EXPECT_HAS(machine->fault.what, words);
}

Test(interpreter, every_access_is_checked)
{
    expect_fault(CODE(MOVE(1, 0), LOAD(0, 1, 8), EXIT), FAULT_INVALID, 1, "null pointer");
    expect_fault(CODE(LOAD(0, 10, 0), EXIT), FAULT_INVALID, 0, "outside its stack");
    expect_fault(CODE(STORE(10, -520, 1), EXIT), FAULT_INVALID, 0, "writes 8 bytes");
    expect_fault(CODE(VALUE_OF(1, VARIABLES), LOAD(0, 1, 9), EXIT), FAULT_INVALID, 2,
                 "outside its value");
    expect_fault(CODE(VALUE_OF(1, CONSTANTS), STORE(1, 0, 1), EXIT), FAULT_INVALID, 2, "read-only");
    expect_fault(CODE(CALL(map_lookup_elem), EXIT), FAULT_INVALID, 0, "something else for a map");
    expect_fault(CODE(MOVE(10, 0), EXIT), FAULT_INVALID, 0, "no valid instruction");
    expect_fault(CODE(MOVE(0, 0)), FAULT_INVALID, 1, "no valid instruction");
}

Test(interpreter, every_run_is_bounded)
{
    const struct bpf_insn call_itself = {BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, -1};
    expect_fault(CODE(MOVE(0, 1), JUMP(-1), EXIT), FAULT_INVALID, 1, "runs past the limit");
    expect_fault(CODE(call_itself, EXIT), FAULT_INVALID, 0, "over 8 deep");
}

Test(interpreter, a_helper_that_it_lacks_is_named_once_it_is_reached)
{
    SCOPED_POOL(pool);
    uint64_t result = 0;
    struct machine *machine = new_machine(pool);
    cr_expect(machine_run(machine,
                          add_code(machine, CODE(MOVE(0, 7), JUMP(1), CALL(get_stackid), EXIT)), 0,
                          &result));
    cr_expect_eq(result, 7);
    expect_fault(CODE(CALL(get_stackid), EXIT), FAULT_UNSUPPLIED, 0, "bpf_get_stackid");
}

Test(interpreter, code_that_a_constant_rules_out_is_not_kept)
{
    for (int map = VARIABLES; map <= CONSTANTS; map++) {
        SCOPED_POOL(pool);
        struct machine *machine = new_machine(pool);
        code_list code = CODE(VALUE_OF(1, map), LOAD(0, 1, 8), IF(0, JEQ, 0, 1), MOVE(0, 1), EXIT);
        const bool *kept = machine_kept(pool, machine, add_code(machine, code));
        cr_expect(kept[0] && kept[2]);
        cr_expect_eq(kept[1], map == VARIABLES);
    }
}

static int put(struct machine *machine, struct machine_map *map, uint32_t key)
{
    return map_update(machine, map, (const char *)&key, NULL, BPF_ANY);
}

static uint64_t find(struct machine *machine, struct machine_map *map, uint32_t key)
{
    return map_lookup(machine, map, (const char *)&key, machine->cpu);
}

Test(interpreter, a_full_hash_fails_and_an_lru_hash_evicts_what_was_used_longest_ago)
{
    SCOPED_POOL(pool);
    struct machine *machine = new_machine(pool);
    struct machine_map *plain = add_map(machine, BPF_MAP_TYPE_HASH, 8, 2, false);
    struct machine_map *lru = add_map(machine, BPF_MAP_TYPE_LRU_HASH, 8, 2, false);
    for (uint32_t key = 1; key <= 2; key++)
        cr_expect(put(machine, plain, key) == 0 && put(machine, lru, key) == 0);
    cr_expect_eq(put(machine, plain, 3), -E2BIG);

    cr_expect(find(machine, lru, 1));
    cr_expect_eq(put(machine, lru, 3), 0);
    cr_expect(find(machine, lru, 1) && !find(machine, lru, 2) && find(machine, lru, 3));
}

Test(interpreter, maps_past_the_limit_are_refused)
{
    SCOPED_POOL(pool);
    struct error err;
    struct machine *machine = new_machine(pool);
    struct map_definition huge = {"huge", BPF_MAP_TYPE_PERCPU_ARRAY, "array", 4,
                                  8,      .max_entries = UINT32_MAX};
    cr_expect_null(machine_add_map(machine, huge, &err));
    EXPECT_HAS(err.message, "past the limit of 1 MiB");

    machine = new_machine(pool);
    struct machine_map *growing = add_map(machine, BPF_MAP_TYPE_HASH, 1024, UINT32_MAX, false);
    for (uint32_t key = 0; key < 2000; key++)
        put(machine, growing, key);
    EXPECT_HAS(machine->fault.what, "grow past the limit");
}

/* Each step is a CPU, and the key whose value it writes; or if the CPU is negative, reads. */
static uint64_t lines_moved(enum bpf_map_type type, const int (*steps)[2], size_t count)
{
    SCOPED_POOL(pool);
    struct machine *machine = new_machine(pool);
    struct machine_map *map = add_map(machine, type, 8, 16, false);
    for (size_t i = 0; i < count; i++) {
        machine->cpu = (uint32_t)abs(steps[i][0]);
        if (steps[i][0] > 0)
            put(machine, map, (uint32_t)steps[i][1]);
        else
            memory_read(machine, find(machine, map, (uint32_t)steps[i][1]), 8);
    }
    return map->moves[0];
}

#define MOVED(type, ...)                                                                           \
    lines_moved(BPF_MAP_TYPE_##type, (const int[][2]){__VA_ARGS__},                                \
                COUNT_OF(((const int[][2]){__VA_ARGS__})))

Test(interpreter, a_line_moves_when_a_cpu_touches_what_another_wrote)
{
    cr_expect_eq(MOVED(ARRAY, {1, 0}, {1, 0}, {-1, 0}), 0);
    cr_expect_eq(MOVED(ARRAY, {1, 0}, {2, 0}, {1, 0}), 2);
    cr_expect_eq(MOVED(ARRAY, {1, 0}, {2, 7}, {1, 0}), 2, "eight values share a line");
    cr_expect_eq(MOVED(ARRAY, {1, 0}, {2, 8}, {1, 0}), 0);
    cr_expect_eq(MOVED(HASH, {1, 0}, {2, 1}, {1, 0}), 0);
    cr_expect_eq(MOVED(PERCPU_ARRAY, {1, 0}, {2, 0}, {1, 0}), 0);
    cr_expect_eq(MOVED(ARRAY, {-1, 0}, {-2, 0}, {-3, 0}), 0, "nobody wrote it");
    cr_expect_eq(MOVED(ARRAY, {1, 0}, {-2, 0}, {-150, 0}, {-2, 0}, {-150, 0}), 2,
                 "each keeps a copy");
    cr_expect_eq(MOVED(ARRAY, {1, 0}, {-2, 0}, {-150, 0}, {1, 0}, {-150, 0}), 3);
}
