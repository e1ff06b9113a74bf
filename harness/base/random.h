/* Seeded pseudo-random numbers (SplitMix64). The whole state is one word, which is the seed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t random_next(uint64_t *state);
/* In [0, bound). */
size_t random_below(uint64_t *state, size_t bound);
/* In (0, 1). */
double random_unit(uint64_t *state);
double random_normal(uint64_t *state);
/* Fills `order` with a random permutation of 0 .. count-1. */
void random_permutation(uint64_t *state, size_t *order, size_t count);
