/* Classic tracepoints, which programs reach through a perf event. */
#pragma once

#include "base/pool.h"

/* `event` is CATEGORY/NAME or just NAME. The id is the `config` of a perf event on it. */
bool tracepoint_id(const char *event, uint64_t *id, struct error *err);
/* Returns a disabled perf event's descriptor, or -1. */
int tracepoint_open(struct pool *pool, const char *event, struct error *err);
/* The program stays attached until `pool` dies. `event` must last as long. */
bool tracepoint_attach(struct pool *pool, const char *event, int program_fd, struct error *err);

/* The programs attached to the tracepoint that `event_fd` is open on. */
id_list tracepoint_programs(struct pool *pool, int event_fd);
/* A tracepoint whose program is gone stays switched on for tens of milliseconds. This waits them
 * out. */
void tracepoint_await_closing(void);
