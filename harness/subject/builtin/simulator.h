/* Runs a built-in variant's own code on the host, over switches that the caller supplies. */
#pragma once

#include "platform/simulated.h"
#include "subject/charge.h"
#include "subject/spec.h"

struct simulator;

struct simulator_options {
    size_t counter_count;
    uint64_t seed;
    bool by_thread;
    bool random_phase; /* a sampler starts anywhere in its cycle, and not at the beginning */
};

/* `spec` must be a built-in with a switch program. Two simulators can run at once, in two threads.
 */
struct simulator *simulator_new(struct pool *pool, const struct variant_spec *spec,
                                struct simulator_options options);
/* Whether what it bills depends on its seed or phase. */
bool simulator_samples(const struct variant_spec *spec);
void simulator_run(struct simulator *simulator, const struct simulated_switch *switches,
                   size_t count);
/* Whether it needs visits. */
bool simulator_reads_tasks(const struct simulator *simulator);
/* What the kernel's task iterator or free hook would do for `task`. */
void simulator_visit(struct simulator *simulator, const struct simulated_task *task);
/* Appends what was attributed since the last call. */
void simulator_drain(struct simulator *simulator, struct pool *pool, charge_list *charges);
uint64_t simulator_counter_reads(const struct simulator *simulator);
