/* CO-RE, against the few kernel fields that a timeline holds. They are found by name. */
#pragma once

#include "base/pool.h"

#include <bpf/btf.h>
#include <linux/bpf.h>

/*
 * Changes the instruction, of which a 64-bit load has two. Returns NULL, or what it needs that a
 * timeline lacks, such as "task_struct.prio".
 */
const char *relocate_field(struct pool *pool, const struct btf *btf, struct bpf_core_relo record,
                           struct bpf_insn *insn);
