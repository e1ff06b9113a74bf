/*
 * Runs a round's variants on its events, in batches and on all threads. A *lane* is one variant at
 * one phase. Private to this folder.
 */
#pragma once

#include "base/parallel.h"
#include "subject/builtin/simulator.h"
#include "timeline/study.h"

#define EVERY_PHASE SIZE_MAX

struct lane {
    struct simulator *simulator; /* one of this and the next is NULL */
    struct emulator *emulator;
    size_t variant;
    size_t phase; /* one that does not sample is run once, for EVERY_PHASE */
};

struct batch {
    const struct lane *lanes;
    struct simulated_switch *switches;
    size_t count;
    change_list changes;
};

struct lanes {
    struct pool *pool;
    struct study *study;
    LIST(struct lane) all;
    bool has_objects; /* only they are told of changes to tasks */
    size_t helpers;   /* threads besides the caller's */
    size_t batch_size;
    struct batch filling;
    struct batch *handed_over;
    struct parallel *running;
    const struct emulator *faulty;
    int64_t blocks;
    uint64_t block_began_ns;
};

/* Call lanes_finish() before `pool` dies. */
bool lanes_begin(struct pool *pool, struct study *study, uint32_t cpus, struct lanes *lanes,
                 struct error *err);
/* Has the batch that is being filled run, while the caller fills the next. */
void lanes_hand_over(struct lanes *lanes);
/* Runs all the events so far, and waits for that. The lanes can then be read. */
void lanes_finish(struct lanes *lanes);
/* Only waits for the batch that is running. What has not been handed over stays unplayed. */
void lanes_wait(struct lanes *lanes);
/* Fails if an object has had a fault in a batch that has finished. */
bool lanes_check(const struct lanes *lanes, struct error *err);
void lanes_add_change(struct lanes *lanes, struct task_change change);
/* Samples the objects' work, if the replay is for a gate. */
void lanes_end_block(struct lanes *lanes, uint64_t began_ns, uint64_t ended_ns);
/* Adds their work to the variants' figures. */
void lanes_score(struct lanes *lanes, uint64_t switches);

/* The caller fills it in at once. */
static inline struct simulated_switch *lanes_add_switch(struct lanes *lanes)
{
    if (lanes->filling.count == lanes->batch_size)
        lanes_hand_over(lanes);
    return &lanes->filling.switches[lanes->filling.count++];
}
