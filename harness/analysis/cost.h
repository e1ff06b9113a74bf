/* From the slots of the cost pass to estimates. */
#pragma once

#include "result/result.h"

/* What the slot's component of that name took; with `name` NULL, the time of them all. */
struct component cost_of(const struct slot *slot, const char *name);
/* The variant's own slots, in the order of their blocks. They share their components. */
slot_list cost_slots(struct pool *pool, slot_list slots, const char *variant);
/* The switch program's ns per call in each slot; NAN where it had no calls. */
number_list cost_per_call(struct pool *pool, slot_list slots);
/* In each slot, a component's part of the machine's CPU time; `name` as for cost_of(). */
number_list cost_fractions(struct pool *pool, slot_list slots, const char *name, double cpus);
/* The same for the reader of the variant's totals, at each of its drains. */
number_list cost_drain_fractions(struct pool *pool, const struct scenario_result *scenario,
                                 const char *variant);
/* Calls of one program in all slots, long-lived ones included. */
double cost_calls(const struct scenario_result *scenario, const char *variant, const char *program);
/* Whether its buffers were often full, or its scrapes late. Either makes it seem to cost less. */
bool cost_overflows(slot_list slots);
size_t cost_short_slots(slot_list slots);
/* Fills in every variant's `cost` and `programs`, given the slots and drains. */
void cost_summarise(struct pool *pool, struct scenario_result *scenario);
