/*
 * The tasks of a synthetic host. The scheduler in synthetic.c knows only *seats*, numbered from 1,
 * each of which holds one task at a time. Private to this folder.
 */
#pragma once

#include "timeline/synthetic.h"

#define SEATS_PER_CPU 8

struct population;

/* Writes the tasks that are there from the start. */
struct population *population_new(struct pool *pool, struct timeline_writer *writer,
                                  struct synthetic_host host, uint64_t seed);
/* Of a seat's slices, or with IDLE_TASK of a CPU's idle stretches. */
double population_mean_slice_ns(uint32_t seat);
/* Writes a switch between two seats, with any birth and death that go with it. */
void population_switch(struct population *population, struct timeline_event event);
