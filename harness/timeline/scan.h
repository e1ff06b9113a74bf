/* The pieces of a tracer's line of text. Each steps past what it matches. Private to this folder.
 */
#pragma once

#include "base/text.h"

#include <string.h>

#define DIGITS "0123456789"

static inline bool literal(const char **at, const char *expected)
{
    bool matches = text_starts(*at, expected);
    *at += matches ? strlen(expected) : 0;
    return matches;
}

static inline bool spaces(const char **at)
{
    *at += strspn(*at, " \t");
    return true;
}

static inline bool word(const char **at)
{
    size_t length = strcspn(*at, " \t");
    *at += length;
    return length > 0;
}

static inline bool whole(const char **at, uint64_t most, uint64_t *value)
{
    size_t length = strspn(*at, DIGITS);
    *value = 0;
    for (size_t i = 0; i < length && i < 18; i++)
        *value = *value * 10 + (uint64_t)((*at)[i] - '0');
    *at += length;
    return length > 0 && length <= 18 && *value <= most;
}

static inline bool id(const char **at, uint32_t *value)
{
    uint64_t wide = 0;
    bool matches = whole(at, INT32_MAX, &wide);
    *value = (uint32_t)wide;
    return matches;
}

/* ".456789", of a second. */
static inline bool fraction(const char **at, uint64_t *part_ns)
{
    if (!literal(at, "."))
        return false;
    size_t places = strspn(*at, DIGITS);
    if (places > 9 || !whole(at, UINT64_MAX, part_ns))
        return false;
    for (; places < 9; places++)
        *part_ns *= 10;
    return true;
}
