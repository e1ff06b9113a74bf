/* The part of a result that the work pass fills: counts, sizes and prices. */
#pragma once

#include "base/pool.h"

/* A line of source, or where there is none, a basic block by its first instruction. */
struct source_place {
    const char *file; /* NULL without line information */
    int64_t line;     /* or else the instruction's offset */
    const char *text;
};

struct line_work {
    struct source_place place;
    double instructions; /* for each run of the program */
    double kept;         /* its instructions that the verifier kept */
    double reached;      /* those of them that ever ran */
};

/* The calls of one helper or kfunc, from one line, on one map. */
struct call_work {
    struct source_place place;
    const char *helper;
    const char *map; /* NULL if it takes none, or if that cannot be told */
    double calls;    /* for each run of the program */
};

struct program_work {
    double runs;
    double instructions; /* for each run, as is the next */
    double helper_calls;
    bool had_effect;  /* it wrote to a map, a variable or a buffer */
    bool missed_work; /* code that calls or writes was kept, and never ran */
    LIST(struct line_work) lines;
    LIST(struct call_work) calls;
};

/* Of the program as it is, without counting. */
struct program_size {
    double verified_instructions; /* that the verifier walked */
    double instructions;          /* in what it left */
    double jited_bytes;
    double stack_bytes; /* of its deepest function */
};

struct map_result {
    const char *name;
    const char *type;
    double key_bytes;
    double value_bytes;
    double max_entries;
    double bytes;
};

/* What one program did in one block of the work pass, with all variants attached together. */
struct work_sample {
    int64_t block;
    const char *variant;
    const char *program;
    double wall_ns;
    double runs;
    double instructions;
    double helper_calls;
};

typedef LIST(struct work_sample) work_sample_list;

/* Stands for a helper's name, in the price of one plain instruction. */
#define PRICE_OF_INSTRUCTION "instruction"

/* What one call takes on this host, in a tight loop. */
struct price {
    const char *helper;
    const char *map_type; /* NULL: whatever the map */
    double ns;
};

typedef LIST(struct price) price_list;
