/* The switches and losses of a tracer's text, in the order of time. Private to this folder. */
#pragma once

#include "timeline/timeline.h"
#include "timeline/trace_line.h"

struct trace_sorter;

/*
 * Reads the text to its end, into a temporary file, and counts the lines that cannot be read in
 * the timeline. NULL on failure.
 */
struct trace_sorter *trace_sorter_new(struct timeline *timeline, struct error *err);
/* False at the end. */
bool trace_sorter_next(struct trace_sorter *sorter, struct trace_line *line);
