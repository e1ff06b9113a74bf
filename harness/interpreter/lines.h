/*
 * The cache lines of one map's values. A line *moves* when a CPU touches it after another has
 * written it, and has no copy since. Caches are taken to be private, and never full.
 */
#pragma once

#include "base/pool.h"

#define LINE_BYTES 64

/* CPUs are numbered from 1 here, and 0 is none. */
struct line {
    uint16_t writer;  /* the last */
    uint16_t reader;  /* the first other since */
    uint32_t readers; /* 0, or the position + 1 of a set of the rest */
};

struct lines {
    struct pool *pool;
    LIST(struct line) all;
    size_t set_words;
    LIST(uint64_t) sets;
};

/* Makes room for that many, on a host of that many CPUs. */
void lines_reserve(struct lines *lines, size_t count, uint32_t cpus);
/* Returns whether it moved. */
bool lines_touch_foreign(struct lines *lines, struct line *line, uint32_t cpu, bool writes);
/* As if that CPU had had it all along. */
void lines_claim(struct lines *lines, struct line *line, uint32_t cpu);

static inline bool lines_touch(struct lines *lines, size_t number, uint32_t cpu, bool writes)
{
    struct line *line = &lines->all.items[number];
    if (line->writer == cpu + 1 && !line->reader)
        return false;
    return lines_touch_foreign(lines, line, cpu, writes);
}
