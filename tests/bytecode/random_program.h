/* Seeded random programs that both the interpreter and the kernel accept. */
#pragma once

#include "interpreter/maps.h"

#define RANDOM_STACK_BYTES 32
#define DATA_WORDS 16
/* Its keys are below this, and so outnumber the entries of a hash. */
#define RANDOM_KEYS 8

enum random_map { DATA_MAP, HASH_MAP, ARRAY_MAP, QUEUE_MAP, STACK_MAP, RANDOM_MAPS };

extern const struct map_definition random_maps[RANDOM_MAPS];

/* Linux 5.12 brought the atomics that fetch, and 6.6 signed division and its like. */
enum instruction_set { WITH_JUMPS_32, WITH_ATOMICS, WITH_SIGNS };

/*
 * It has branches, loops, helper calls and subprograms, and often every register in use. `fds` are
 * those of the maps, or NULL to name them by their positions.
 */
code_list random_program(struct pool *pool, uint64_t seed, enum instruction_set set,
                         const int *fds);
/* The first value of DATA_MAP. */
void random_data(uint64_t seed, uint64_t data[DATA_WORDS]);
