/* Tells whether two instructions do the same, whatever the compiler's choice of registers. */
#pragma once

#include "bytecode/flow.h"

#include <bpf/libbpf.h>

/*
 * It takes in the constant that the instruction names. `map` is the one that it calls a helper on,
 * or names a variable in; or NULL. 0 for one that only moves data about, or leaves.
 */
uint64_t code_digest(const struct flow *flow, uint32_t at, const struct bpf_map *map);
