/* Opens a timeline's bytes, whether they are plain, compressed or in a tracer's binary file. */
#pragma once

#include "base/pool.h"

#include <stdio.h>

/*
 * A stream of what `stream` holds, once gzip is undone and perf or trace-cmd has printed its own
 * file. NULL on failure. If a later read of it fails, `*problem` may say why.
 */
FILE *input_decode(struct pool *pool, FILE *stream, const char **problem, struct error *err);
