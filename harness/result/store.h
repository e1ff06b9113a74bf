/* Results to and from JSON. */
#pragma once

#include "result/fields.h"

#include <stdio.h>

/* Streams any value that has a shape. Write errors show on `stream`. */
void shape_write(FILE *stream, const struct shape *shape, const void *value, bool one_line);
/* Replaces `path` atomically. */
bool result_save(const struct result *result, const char *path, struct error *err);
/* `path` is a file, or a folder that holds result.json. Fields from a later release are ignored. */
bool result_load(struct pool *pool, const char *path, struct result *result, struct error *err);
/* The same for a file, but quicker: it may lack the amounts and samples behind its figures. */
bool result_load_figures(struct pool *pool, const char *path, struct result *result,
                         struct error *err);
/* `name` is for messages. */
bool result_read(struct pool *pool, FILE *stream, const char *name, struct result *result,
                 struct error *err);
