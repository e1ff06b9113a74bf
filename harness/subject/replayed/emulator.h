/*
 * One load of someone's object, in the interpreter, on events that the caller supplies. Two can run
 * at once, in two threads.
 */
#pragma once

#include "interpreter/kernel.h"
#include "subject/charge.h"
#include "subject/replayed/prepared.h"

struct emulator_options {
    struct machine_options machine;
    struct timeline_contents contents;
    bool random_phase; /* a sampler starts anywhere in its cycle, and not at the beginning */
    bool takes_time;   /* so its second read of the clock is later by each switch's own_ns */
};

struct emulator {
    const struct prepared_object *object;
    struct machine *machine;
    uint32_t *head_starts; /* for each CPU, the switches to play before its first; may be NULL */
    uint64_t switches;
    uint64_t acted_on; /* a hash of the switches on which it called a helper */
};

/* A change, and how many switches of its batch come before it. */
struct placed_change {
    size_t position;
    struct task_change change;
};

typedef LIST(struct placed_change) change_list;

/* NULL on failure. */
struct emulator *emulator_new(struct pool *pool, const struct prepared_object *object,
                              struct emulator_options options, struct error *err);
/* After a fault it does nothing more. */
void emulator_run(struct emulator *emulator, const struct simulated_switch *switches, size_t count,
                  change_list changes);
/* Fails if it has had a fault: with STATUS_INCONCLUSIVE where the timeline was lacking. */
bool emulator_check(const struct emulator *emulator, struct error *err);
/* Empties its totals, as its reader would, and appends them. */
void emulator_drain(struct emulator *emulator, struct pool *pool, charge_list *charges);
