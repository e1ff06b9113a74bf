/* Parses a result's text, within the limits that docs/reports.md states. Private to this folder. */
#pragma once

#include "base/pool.h"

#include <jansson.h>
#include <stdio.h>

/* The JSON, which goes with `pool`, and its size. NULL on failure. `name` is for messages. */
json_t *source_parse(struct pool *pool, FILE *stream, const char *name, size_t *size_bytes,
                     struct error *err);
