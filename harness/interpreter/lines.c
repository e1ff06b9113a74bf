#include "interpreter/lines.h"

#include <string.h>

void lines_reserve(struct lines *lines, size_t count, uint32_t cpus)
{
    lines->set_words = (cpus + 63) / 64;
    if (count > lines->all.count)
        EXTEND(lines->pool, lines->all, count - lines->all.count);
}

static uint64_t *set_of(const struct lines *lines, const struct line *line)
{
    return line->readers ? &lines->sets.items[(line->readers - 1) * lines->set_words] : NULL;
}

static bool has_copy(const struct lines *lines, const struct line *line, uint32_t cpu)
{
    const uint64_t *set = set_of(lines, line);
    return !line->writer || line->writer == cpu + 1 || line->reader == cpu + 1 ||
           (set && set[cpu / 64] >> (cpu % 64) & 1);
}

static void add_reader(struct lines *lines, struct line *line, uint32_t cpu)
{
    if (!line->reader) {
        line->reader = (uint16_t)(cpu + 1);
        return;
    }

    if (!line->readers) {
        EXTEND(lines->pool, lines->sets, lines->set_words);
        line->readers = (uint32_t)(lines->sets.count / lines->set_words);
    }
    set_of(lines, line)[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

void lines_claim(struct lines *lines, struct line *line, uint32_t cpu)
{
    if (line->readers)
        memset(set_of(lines, line), 0, lines->set_words * sizeof(uint64_t));
    line->writer = (uint16_t)(cpu + 1);
    line->reader = 0;
}

bool lines_touch_foreign(struct lines *lines, struct line *line, uint32_t cpu, bool writes)
{
    bool moves = !has_copy(lines, line, cpu);
    if (writes)
        lines_claim(lines, line, cpu);
    else if (moves)
        add_reader(lines, line, cpu);
    return moves;
}
