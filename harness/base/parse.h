/* Numbers and words as people type them, shared by the command line and scenario files. */
#pragma once

#include "base/pool.h"

bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                 struct error *err);
/* "2s", "2 s", "2000ms", "1.5m". A bare number is ambiguous and refused. */
bool parse_duration(const char *text, uint64_t *duration_ns, struct error *err);
/* A duration, or a bare number of seconds as in vmstat. */
bool parse_seconds(const char *text, uint64_t *duration_ns, struct error *err);
/* "5%" or "0.05". A bare number above `bare_most` looks like a forgotten % and is refused. */
bool parse_fraction(const char *text, double bare_most, double *fraction, struct error *err);
/* "150", "150ns" or "1.5us". */
bool parse_nanoseconds(const char *text, double *nanoseconds, struct error *err);
bool parse_switch(const char *text, bool *value, struct error *err);

/*
 * Finds `text`, in any case, among the names that begin `count` rows `stride` bytes apart. An
 * unknown name is refused with the nearest one, or the list. `what` is as in "unknown variant".
 */
bool parse_name(const char *text, const char *what, const void *rows, size_t count, size_t stride,
                size_t *row, struct error *err);
#define PARSE_NAME(text, what, table, row, err)                                                    \
    parse_name(text, what, table, COUNT_OF(table), sizeof((table)[0]), row, err)

/* The pieces between `separator`s, less surrounding spaces. Empty pieces are kept. */
text_list parse_split(struct pool *pool, const char *text, char separator);
/* Splits a command at white space, honouring quotes and backslashes. Nothing is expanded. */
bool parse_words(struct pool *pool, const char *text, text_list *words, struct error *err);
/* Up to `most` of the names, the nearest to `text` first. */
text_list parse_nearest(struct pool *pool, const char *text, text_list names, size_t most);
