/* Opens a timeline's bytes, whether they are plain, compressed, or in a tracer's binary file or
 * folder. */
#pragma once

#include "base/pool.h"

#include <stdio.h>

struct input {
    FILE *stream; /* once gzip is undone, and a tracer has printed its own file */
    bool is_perfetto;
    const char *problem;          /* why a read of the stream failed, if that is known */
    const char *without_switches; /* what to say if it turns out to have none; may be NULL */
};

/* Each is NULL on failure. A file of a kind that cannot be read is refused by name. */
struct input *input_of_stream(struct pool *pool, FILE *stream, struct error *err);
struct input *input_of_folder(struct pool *pool, const char *path, struct error *err);
