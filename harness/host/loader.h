/* Opens, loads and attaches BPF objects, built in or not. Everything is undone with its pool. */
#pragma once

#include "abi.h"
#include "host/counters.h"
#include "host/programs.h"

#include <bpf/libbpf.h>

/* The function that a skeleton offers for its embedded object. */
typedef const void *embedded_object(size_t *size);

/* `image` must outlive the pool. NULL on failure. */
struct bpf_object *loader_open(struct pool *pool, const void *image, size_t size,
                               struct error *err);
struct bpf_object *loader_open_embedded(struct pool *pool, embedded_object *embedded,
                                        struct error *err);
/* Before loading. */
bool loader_resize(struct bpf_object *object, const char *map, size_t entries, struct error *err);
/* A ring buffer's size: `per_cpu` bytes for each online CPU, as a power of two within bounds. */
size_t loader_ring_size(size_t per_cpu, size_t least, size_t most);
/* A refusal by the verifier is bad input, and comes with the end of its log. */
bool loader_load(struct bpf_object *object, struct error *err);
/* Why it failed, in one line. */
const char *loader_cause_in_brief(struct pool *pool, const struct error *err);

/* Fills a perf event array, if the object has it. */
bool loader_fill_events(struct bpf_object *object, const char *map, const struct counter *counter,
                        struct error *err);
/*
 * Kepler opens its counters as it loads, so they start from 0. Ours are older, so each CPU's
 * reading goes in these arrays of previous readings.
 */
void loader_fill_readings(struct bpf_object *object, const char *const maps[COUNTER_MAX],
                          const struct counters *counters);
/* Fills the arrays of bpf/counters.h. */
bool loader_fill_counters(struct bpf_object *object, const struct counters *counters,
                          struct error *err);
bool loader_attach(struct pool *pool, struct bpf_program *program, struct error *err);
/* Keeps the link until `pool` dies. NULL is a failure to attach the program. */
bool loader_keep_link(struct pool *pool, struct bpf_link *link, struct bpf_program *program,
                      struct error *err);
/* To an event on each CPU, which overflows every `period`. */
bool loader_attach_to_overflows(struct pool *pool, struct bpf_program *program, struct event event,
                                uint64_t period, struct error *err);
/* To a timer on each CPU. */
bool loader_attach_to_timers(struct pool *pool, struct bpf_program *program, uint64_t period_ns,
                             struct error *err);
/* Attaches every loaded program that has a hook. Timer programs run each `period_ns`. */
bool loader_attach_all(struct pool *pool, struct bpf_object *object, uint64_t period_ns,
                       struct error *err);
/* Summed over those programs. */
bool loader_stats(struct bpf_object *object, struct program_stats *stats, struct error *err);
/* What the kernel says that the object's maps occupy. */
double loader_map_bytes(struct bpf_object *object);
/* The first entry of a per-CPU array, once for each possible CPU, or NULL. */
void *loader_per_cpu(struct pool *pool, struct bpf_object *object, const char *map, size_t *count,
                     struct error *err);
