/* Writes switchmark's own format, a block at a time, so that what is written can always be read. */
#pragma once

#include "timeline/timeline.h"

struct timeline_writer;

/*
 * Refuses an existing file unless `overwrite`, and even then keeps it until writer_end(). The file
 * closes with `pool`, and until then is refused to other commands. NULL on failure.
 */
struct timeline_writer *writer_create(struct pool *pool, const char *path, bool overwrite,
                                      struct error *err);
/* To a file that the caller has open. `name` is for messages. */
struct timeline_writer *writer_on(struct pool *pool, int fd, const char *name);
/* Begins a round, and ends any before it. `run` gives the host and label, and `scenario` its name,
 * counters and interval. */
bool writer_begin(struct timeline_writer *writer, const struct result *run,
                  const struct scenario_result *scenario, const char *source, struct error *err);
/*
 * `task` is NULL unless the event is about one. Time 0 repeats the last. A failure to write
 * shows at the next flush.
 */
void writer_add(struct timeline_writer *writer, const struct timeline_event *event,
                const struct timeline_task *task);
bool writer_flush(struct timeline_writer *writer, struct error *err);
/* Marks the file as whole. */
bool writer_end(struct timeline_writer *writer, struct error *err);
uint64_t writer_bytes(const struct timeline_writer *writer);
/* Where it is written until it is whole. */
const char *writer_path(const struct timeline_writer *writer);
