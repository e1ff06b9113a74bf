/*
 * Puts the switches and losses of a tracer's file in the order of time, through a temporary file.
 * Add them all, finish, and then read. Private to this folder.
 */
#pragma once

#include "timeline/trace_line.h"

struct trace_sorter;

/* NULL on failure. */
struct trace_sorter *trace_sorter_new(struct pool *pool, struct error *err);
/* Its CPU must be under TIMELINE_CPU_LIMIT, or for a loss CPU_UNKNOWN. */
void trace_sorter_add(struct trace_sorter *sorter, struct trace_line line);
/* Fails if a write has, or if a stop has been requested. */
bool trace_sorter_check(const struct trace_sorter *sorter, struct error *err);
bool trace_sorter_has_switches(const struct trace_sorter *sorter);
/* `*cpus` is one more than the highest that switched. */
bool trace_sorter_finish(struct trace_sorter *sorter, uint32_t *cpus, struct error *err);
/* False at the end. */
bool trace_sorter_next(struct trace_sorter *sorter, struct trace_line *line);

/* Each adds all of the timeline's stream, and refuses one that has no switch. */
bool trace_lines_read(struct timeline *timeline, struct trace_sorter *sorter, struct error *err);
bool perfetto_read(struct timeline *timeline, struct trace_sorter *sorter, struct error *err);
