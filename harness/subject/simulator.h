/* Runs a built-in variant's own code on the host, over switches that the caller supplies. */
#pragma once

#include "subject/charge.h"
#include "subject/spec.h"

struct simulator;

/* `spec` must be a built-in with a switch program. The simulator lives in `pool`. */
struct simulator *simulator_new(struct pool *pool, const struct variant_spec *spec,
                                size_t cpu_count, size_t counter_count, uint64_t seed,
                                bool by_thread);
/* The idle task has id 0. */
void simulator_switch(struct simulator *simulator, const struct moment *moment,
                      struct task_struct *prev, struct task_struct *next);
/* What the kernel's task iterator or free hook would do for `task`. */
void simulator_visit(struct simulator *simulator, struct task_struct *task);
/* Appends what was attributed since the last call. */
void simulator_drain(struct simulator *simulator, struct pool *pool, charge_list *charges);
uint64_t simulator_counter_reads(const struct simulator *simulator);
