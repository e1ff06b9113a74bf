/*
 * A machine runs BPF programs in user space. No verifier has seen them, so it checks every access
 * and bounds every run. The first fault stops it for good. Two machines share nothing, and can run
 * at once.
 *
 * Add the maps, then the programs, then run them: by machine_run(), or on events by kernel.h.
 */
#pragma once

#include "base/index.h"
#include "bytecode/flow.h"

#define MACHINE_MAPS_LIMIT 1000
#define FRAME_BYTES 512
#define MOST_FRAMES 8
#define NO_CPU UINT32_MAX

/* A pointer is a region, a slot in it and an offset in that. So it stays good when they move. */
#define OFFSET_BITS 24
#define SLOT_BITS 30
#define POINTER(region, slot, offset)                                                              \
    (((uint64_t)(region) << (SLOT_BITS + OFFSET_BITS) | (uint64_t)(slot) << OFFSET_BITS) + (offset))
#define REGION_OF(pointer) ((uint32_t)((pointer) >> (SLOT_BITS + OFFSET_BITS)))
#define SLOT_OF(pointer) ((uint32_t)((pointer) >> OFFSET_BITS) & ((1U << SLOT_BITS) - 1))
#define OFFSET_OF(pointer) ((uint32_t)(pointer) & ((1U << OFFSET_BITS) - 1))

#define MOST_RECORDS 8

enum region_id {
    REGION_STACK = 1, /* a slot for each frame */
    REGION_CONTEXT,
    REGION_TASKS,
    REGION_OLD_TASKS, /* the same memory, for tasks whose start is not known */
    REGION_CGROUPS,
    REGION_KEYS,    /* that a callback is given */
    REGION_HANDLES, /* of maps. It and the next have no memory. */
    REGION_FUNCTIONS,
    REGION_RECORDS, /* reserved in a ring buffer */
    REGION_MAPS = REGION_RECORDS + MOST_RECORDS,
    REGION_COUNT = 1 << (64 - SLOT_BITS - OFFSET_BITS),
};

struct region {
    char *base;
    uint32_t slots;
    uint32_t stride;
    uint32_t readable; /* bytes of each slot, as is the next */
    uint32_t writable;
    struct machine_map *map; /* NULL unless it is a map's */
};

/* An instruction that cannot run, since it needs what the machine lacks. */
struct gap {
    uint32_t at;
    const char *what; /* such as "task_struct.prio" */
};

typedef LIST(struct gap) gap_list;

/* A map is named by its position among the machine's, in place of a descriptor. */
struct machine_code {
    const struct flow *flow;
    gap_list gaps;
};

struct machine_program {
    struct machine_code code;
    uint32_t number;
    struct decoded *operations; /* one for each instruction */
    uint64_t *outcomes;         /* OUTCOME_WORDS for each instruction */
    uint32_t *lengths;          /* of the function that begins at each; else 0 */
    uint64_t *entries;          /* how often a function began at each */
};

enum fault_kind {
    FAULT_NONE,
    FAULT_UNSUPPLIED, /* it needs what a timeline does not hold */
    FAULT_INVALID,    /* the verifier would have refused it */
};

struct fault {
    enum fault_kind kind;
    uint32_t program;
    uint32_t at;
    char what[160];
};

/* Called before each instruction, by tests. Returns false to stop the run. */
typedef bool machine_watcher(void *context, uint32_t at, const uint64_t *registers, uint32_t depth);

struct machine_options {
    uint32_t cpus;
    uint64_t seed;
    uint64_t most_bytes; /* that its maps may hold */
    bool tracks_lines;   /* so its maps count the cache lines that move */
};

struct machine {
    struct pool *pool;
    uint32_t cpus;
    uint64_t most_bytes;
    bool tracks_lines;
    uint32_t cpu; /* that it runs on; NO_CPU if that is not known */
    uint64_t random;
    int64_t fuel; /* instructions that it may yet run */
    uint32_t tail_calls;
    uint32_t depth;
    uint64_t helper_calls;
    struct fault fault;
    machine_watcher *watcher;
    void *watcher_context;
    struct kernel *kernel; /* NULL where it runs on no events */
    LIST(struct machine_map *) maps;
    LIST(struct machine_program *) programs;
    struct region regions[REGION_COUNT];
    uint64_t stack[MOST_FRAMES * (FRAME_BYTES / sizeof(uint64_t))];
};

/* It dies with `pool`, and takes no more from it. */
struct machine *machine_new(struct pool *pool, struct machine_options options);
/* `code` must outlive the machine. */
struct machine_program *machine_add_program(struct machine *machine, struct machine_code code);
/* With `argument` in r1. False after a fault. */
bool machine_run(struct machine *machine, struct machine_program *program, uint64_t argument,
                 uint64_t *result);
/* How often each basic block has run, and the outcomes of calls, laid out as the rewriter's are. */
uint64_t *machine_counts(struct pool *pool, const struct machine_program *program);
/*
 * For each basic block, whether it can run, given the constants in read-only maps. A verifier drops
 * the rest.
 */
bool *machine_kept(struct pool *pool, const struct machine *machine,
                   const struct machine_program *program);
/* Stops it, unless it has stopped already. Returns 0. */
uint64_t machine_fault(struct machine *machine, enum fault_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
