/*
 * Runs programs as they are and rewritten, with BPF_PROG_TEST_RUN, and compares what they leave.
 *   rewriting random COUNT          seeded random programs, which the interpreter runs too
 *   rewriting object PATH PROGRAM   a raw_tp program of an object
 */
#include "../bytecode/trial.h"

#include "base/random.h"
#include "base/text.h"
#include "bytecode/rewriter.h"
#include "host/loader.h"
#include "result/fields.h"
#include "subject/counting/counting.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

#define OBJECT_RUNS 100

static void require(bool holds, const char *what, uint64_t seed)
{
    if (holds)
        return;
    fprintf(stderr, "%s (seed %llu): %m\n", what, (unsigned long long)seed);
    exit(1);
}

static uint32_t run_once(int program_fd, uint64_t argument)
{
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument, .ctx_size_in = sizeof argument);
    require(bpf_prog_test_run_opts(program_fd, &options) == 0, "cannot run it", argument);
    return options.retval;
}

static int new_map(struct pool *pool, struct map_definition map)
{
    return pool_fd(
        pool, bpf_map_create(map.type, NULL, map.key_size, map.value_size, map.max_entries, NULL));
}

static int load(struct pool *pool, code_list code)
{
    return pool_fd(pool, bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code.items,
                                       code.count, NULL));
}

static enum instruction_set newest_set(void)
{
    SCOPED_POOL(pool);
    struct bpf_insn code[] = {{BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0},
                              {BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, -8, 0},
                              {BPF_ALU64 | BPF_DIV | BPF_K, 0, 0, 1, 1},
                              {BPF_JMP | BPF_EXIT, 0, 0, 0, 0}};
    if (load(pool, (code_list){code, COUNT_OF(code), 0}) >= 0)
        return WITH_SIGNS;
    code[2] = (struct bpf_insn){BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_10, 0, -8, BPF_XCHG};
    return load(pool, (code_list){code, COUNT_OF(code), 0}) >= 0 ? WITH_ATOMICS : WITH_JUMPS_32;
}

/* It empties a queue or a stack. */
static bool holds_the_same(int fd, const struct machine *machine, struct machine_map *map)
{
    uint64_t value[DATA_WORDS];
    size_t stride = 0;
    for (uint32_t key = 0; key < RANDOM_KEYS; key++) {
        uint32_t entry = key < map->definition.max_entries ? key : INDEX_NONE;
        if (map->kind == MAP_HASH)
            entry = key_table_find(&map->keys, (const char *)&key);
        if (map->kind == MAP_QUEUE)
            entry = map->definition.type == BPF_MAP_TYPE_STACK && map->keys.count
                        ? map->keys.newest
                        : key_table_next(&map->keys, INDEX_NONE);

        int code = map->kind == MAP_QUEUE ? bpf_map_lookup_and_delete_elem(fd, NULL, value)
                                          : bpf_map_lookup_elem(fd, &key, value);
        if ((code == 0) != (entry != INDEX_NONE))
            return false;
        if (code != 0)
            continue;
        if (memcmp(value, map_value(machine, map, entry, &stride), map->definition.value_size) != 0)
            return false;
        if (map->kind == MAP_QUEUE)
            key_table_remove(&map->keys, entry);
    }
    return true;
}

static void compare_random(uint64_t seed, enum instruction_set set, bool rewrites)
{
    SCOPED_POOL(pool);
    struct error err;
    struct flow flow;
    struct trial trial;
    int fds[RANDOM_MAPS];
    uint64_t data[DATA_WORDS];
    for (int map = 0; map < RANDOM_MAPS; map++)
        fds[map] = new_map(pool, random_maps[map]);
    random_data(seed, data);
    bpf_map_update_elem(fds[DATA_MAP], &(__u32){0}, data, BPF_ANY);

    struct rewriting rewriting = {.code = random_program(pool, seed, set, fds)};
    require(flow_build(pool, rewriting.code, (offset_list){0}, &flow, &err),
            "it is not well formed", seed);
    struct map_definition counts_map = random_maps[DATA_MAP];
    counts_map.value_size = (uint32_t)(rewrite_word_count(&flow) * sizeof(uint64_t));
    int counts_fd = new_map(pool, counts_map);
    require(!rewrites || rewrite(pool, &flow, counts_fd, RANDOM_STACK_BYTES, &rewriting, &err),
            "cannot rewrite it", seed);

    int program_fd = load(pool, rewriting.code);
    require(program_fd >= 0, "the verifier refuses it", seed);
    require(
        trial_run(pool, random_program(pool, seed, set, NULL), RANDOM_STACK_BYTES, 0, seed, &trial),
        "the interpreter refuses it", seed);
    require(run_once(program_fd, 0) == (uint32_t)trial.result, "it returns something else", seed);
    for (int map = 0; map < RANDOM_MAPS; map++)
        require(holds_the_same(fds[map], trial.machine, trial.machine->maps.items[map]),
                "it leaves other maps", seed);

    void *counts = pool_alloc(pool, 1, counts_map.value_size);
    bpf_map_lookup_elem(counts_fd, &(__u32){0}, counts);
    require(!rewrites || memcmp(counts, trial.counts, counts_map.value_size) == 0,
            "a count is wrong", seed);
}

static void close_object(void *object)
{
    bpf_object__close(object);
}

/* `context` is the path and the program's name. */
static struct bpf_object *open_one(struct pool *pool, const void *context, struct error *err)
{
    char *const *words = context;
    struct bpf_object *object = bpf_object__open(words[0]);
    struct bpf_program *program = NULL;
    (void)err;
    require(object, "cannot open it", 0);
    pool_defer(pool, close_object, object);
    bpf_object__for_each_program(program, object)
        bpf_program__set_autoload(program, text_equal(bpf_program__name(program), words[1]));
    return object;
}

/* Runs the program, and then prints every entry of the maps that have 8-byte values. */
static void run_and_print(const char *label, struct bpf_object *object, const char *name)
{
    struct bpf_map *map = NULL;
    uint64_t random = 1;
    for (int run = 0; run < OBJECT_RUNS; run++)
        run_once(bpf_program__fd(bpf_object__find_program_by_name(object, name)),
                 random_next(&random));
    bpf_object__for_each_map(map, object) {
        unsigned long long value = 0;
        for (__u32 key = 0; key < bpf_map__max_entries(map) && bpf_map__value_size(map) == 8; key++)
            if (bpf_map_lookup_elem(bpf_map__fd(map), &key, &value) == 0)
                printf("%s %s[%u] = %llu\n", label, bpf_map__name(map), key, value);
    }
}

static void compare_object(char *const *words)
{
    SCOPED_POOL(pool);
    struct error err;
    work_sample_list samples = {0};
    struct variant_result *variant = shape_blank(&variant_shape, NEW(pool, struct variant_result));
    struct program_result *program = ADD_BLANK(pool, variant->programs, program_shape);
    program->name = words[1];
    program->hook = "raw_tp/sched_switch";
    program->role = ROLE_ATTACHED;
    struct bpf_object *original = open_one(pool, words, &err);
    require(loader_load(original, &err), "cannot load it", 0);
    run_and_print("original", original, words[1]);
    struct counting *counting =
        counting_load(pool, open_one, words, (struct counting_target){pool, variant}, &err);
    require(counting && !program->not_counted, "cannot count it", 0);
    run_and_print("rewritten", counting_object(counting), words[1]);
    require(counting_read(counting, (struct work_sample){0}, &samples, &err), "no counts", 0);
    printf("counted %g runs of %g helper calls\n", program->work.runs, program->work.helper_calls);
}

int main(int count, char **words)
{
    if (count == 3 && text_equal(words[1], "random")) {
        uint64_t seed = 0;
        enum instruction_set set = newest_set();
        while (seed < strtoull(words[2], NULL, 10)) {
            compare_random(++seed, set, false);
            compare_random(seed, set, true);
        }
        printf("%llu programs agree\n", (unsigned long long)seed);
    } else if (count == 4 && text_equal(words[1], "object")) {
        compare_object(words + 2);
    } else {
        fputs("usage: rewriting random COUNT | object PATH PROGRAM\n", stderr);
        return 2;
    }
    return 0;
}
