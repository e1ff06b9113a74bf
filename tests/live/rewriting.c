/*
 * Runs programs as they are and rewritten, with BPF_PROG_TEST_RUN, and compares what they leave.
 *   rewriting random COUNT          seeded random programs, whose counts are checked too
 *   rewriting object PATH PROGRAM   a raw_tp program of an object
 */
#include "../bytecode/random_program.h"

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

static int new_array(struct pool *pool, size_t words)
{
    return pool_fd(pool, bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, 4, (__u32)words * 8, 1, NULL));
}

static uint32_t run_on_data(code_list code, int data_fd, uint64_t *data, uint64_t seed)
{
    SCOPED_POOL(pool);
    int fd = pool_fd(pool, bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code.items,
                                         code.count, NULL));
    require(fd >= 0, "the verifier refuses it", seed);
    for (int i = 0; i < DATA_WORDS; i++)
        data[i] = random_next(&seed);
    bpf_map_update_elem(data_fd, &(__u32){0}, data, BPF_ANY);
    uint32_t result = run_once(fd, 0);
    bpf_map_lookup_elem(data_fd, &(__u32){0}, data);
    return result;
}

static void compare_random(uint64_t seed)
{
    SCOPED_POOL(pool);
    struct error err;
    struct flow flow;
    struct rewriting rewriting;
    uint64_t data[2][DATA_WORDS];
    int data_fd = new_array(pool, DATA_WORDS);
    code_list code = random_program(pool, seed, data_fd);
    require(flow_build(pool, code, (offset_list){0}, &flow, &err), "it is not well formed", seed);
    int counts_fd = new_array(pool, flow.basic_blocks.count);
    uint64_t *counts = NEW_ARRAY(pool, uint64_t, flow.basic_blocks.count);
    require(rewrite(pool, &flow, counts_fd, RANDOM_STACK_BYTES, &rewriting, &err),
            "cannot rewrite it", seed);
    uint32_t result = run_on_data(code, data_fd, data[0], seed);
    require(run_on_data(rewriting.code, data_fd, data[1], seed) == result &&
                memcmp(data[0], data[1], sizeof data[0]) == 0,
            "it does something else once rewritten", seed);

    struct machine machine = {RANDOM_STACK_BYTES, UINT64_MAX,
                              .visits = NEW_ARRAY(pool, uint64_t, code.count)};
    uint64_t random = seed;
    for (int i = 0; i < DATA_WORDS; i++)
        machine.data[i] = random_next(&random);
    require(interpret(random_program(pool, seed, DATA_MAP), &machine), "it does not run", seed);
    bpf_map_lookup_elem(counts_fd, &(__u32){0}, counts);
    for (uint32_t at = 0; at < code.count; at = insn_next(code, at))
        require(counts[flow.basic_block_of[at]] == machine.visits[at], "a count is wrong", seed);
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
        while (seed < strtoull(words[2], NULL, 10))
            compare_random(++seed);
        printf("%llu programs agree\n", (unsigned long long)seed);
    } else if (count == 4 && text_equal(words[1], "object")) {
        compare_object(words + 2);
    } else {
        fputs("usage: rewriting random COUNT | object PATH PROGRAM\n", stderr);
        return 2;
    }
    return 0;
}
