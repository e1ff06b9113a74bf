/* The part of a result that the work pass fills: counts, sizes and prices. */
#pragma once

#include "base/pool.h"

/* A line of source, or where there is none, a basic block by its first instruction. */
struct source_place {
    const char *file; /* NULL without line information */
    int64_t line;     /* or else the instruction's offset */
    const char *text;
};

typedef LIST(struct source_place) place_list;

struct line_work {
    struct source_place place;
    double instructions; /* for each run of the program */
    double kept;         /* its instructions that the verifier kept */
    double reached;      /* those of them that ever ran */

    /* These leave out instructions that only move data about, and are not stored. */
    uint64_t code;     /* the same for lines that do the same, whatever their text and registers */
    double unrun;      /* never ran, though no helper need fail for that */
    bool unrun_acts;   /* some of that calls, writes or loops */
    double on_failure; /* never ran, and would only if a helper failed */
    double rare;       /* ran on under one run in a hundred, or never */
};

/* The calls of one helper or kfunc, from one line, on one map. */
struct call_work {
    struct source_place place;
    const char *helper;
    const char *map; /* NULL if it takes none, or if that cannot be told */
    double calls;    /* for each run of the program */
    double failures; /* in all, of calls that store a record */
};

struct program_work {
    double runs;
    double instructions; /* for each run, as are the next three */
    double helper_calls;
    double weighted;  /* both, by the weights of bytecode/weights.h */
    double wake_ups;  /* of a buffer's reader, at most */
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

enum map_use {
    MAP_UNKNOWN, /* its loader may read it */
    MAP_TOTALS,  /* the harness drains and scores it */
    MAP_PRIVATE, /* only its programs read it */
};

struct map_result {
    const char *name;
    const char *type;
    double key_bytes;
    double value_bytes;
    double max_entries;
    double bytes;
    enum map_use use;    /* not stored */
    double written;      /* the part of the looks into it that found it written; NAN for no look */
    double most_entries; /* that it held; of an array, as far as its last that is not zero */
    double growth;       /* entries that it gained over the later half of them */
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
    double weighted;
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
