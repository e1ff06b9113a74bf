/*
 * The weights that make one figure of a program's work. Each is roughly nanoseconds on a server.
 * They are fixed, so that a gate by work gives the same verdict on every host. docs/work.md says
 * where they come from.
 */
#pragma once

#include <linux/bpf.h>

/* Of calling an attached program, before its first instruction. */
#define WEIGHT_OF_ENTRY 60

/* `map_type` is that of the map which a call is on, or BPF_MAP_TYPE_UNSPEC. */
double weight_of(const struct bpf_insn *insn, enum bpf_map_type map_type);
