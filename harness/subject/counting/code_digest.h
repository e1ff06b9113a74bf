/* Tells whether two instructions do the same, whatever the compiler's choice of registers. */
#pragma once

#include "bytecode/flow.h"

#include <bpf/libbpf.h>

/*
 * It takes in the constant that the instruction names, and the shape of `map`, which it calls a
 * helper on and which may be NULL. 0 for one that only moves data about, or leaves.
 */
uint64_t code_digest(const struct flow *flow, uint32_t at, struct bpf_object *object,
                     const struct bpf_map *map);
