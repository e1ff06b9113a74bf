#include "subject/replayed/annotations.h"

#include <string.h>
#include <sys/param.h>

struct part {
    uint32_t offset; /* from the end of the header */
    uint32_t size;
};

/* That of an older compiler ends before `fields`. */
struct header {
    uint32_t magic_and_version;
    uint32_t size;
    struct part functions;
    struct part lines;
    struct part fields;
};

struct reader {
    struct pool *pool;
    const struct tables *tables;
    const struct btf *btf;
    struct bytes section;
};

static uint32_t word_at(const struct reader *reader, uint64_t at)
{
    uint32_t word = 0;
    memcpy(&word, reader->section.data + at, sizeof word);
    return word;
}

/* A record's size, and then for each section of code its name, a count, and that many records. */
static bool read_part(const struct reader *reader, uint64_t start, struct part part,
                      size_t least_size, struct records *records)
{
    uint64_t at = start + part.offset;
    uint64_t end = at + part.size;
    records->section = reader->section.data;
    if (!part.size)
        return true;
    if (end > reader->section.size || part.size < sizeof(uint32_t))
        return false;

    uint64_t record_size = word_at(reader, at);
    for (at += sizeof(uint32_t); at + 2 * sizeof(uint32_t) <= end;) {
        const char *name = btf__name_by_offset(reader->btf, word_at(reader, at));
        uint64_t count = word_at(reader, at + sizeof(uint32_t));
        at += 2 * sizeof(uint32_t);
        if (record_size < least_size || count * record_size > end - at)
            return false;

        const struct section *code = tables_section_named(reader->tables, name);
        for (; count > 0; count--, at += record_size)
            index_put(reader->pool, &records->by_place, word_at(reader, at),
                      (uint32_t)(code - reader->tables->sections.items), (uint32_t)at);
    }
    return at == end;
}

bool annotations_read(struct pool *pool, const struct tables *tables, const struct btf *btf,
                      struct annotations *annotations, struct error *err)
{
    struct reader reader = {pool, tables, btf, tables_section_named(tables, ".BTF.ext")->content};
    struct header header = {0};
    *annotations = (struct annotations){.btf = btf};
    if (!btf || !reader.section.size)
        return true;

    if (reader.section.size >= offsetof(struct header, functions)) {
        size_t size = word_at(&reader, offsetof(struct header, size));
        memcpy(&header, reader.section.data, MIN(MIN(size, sizeof header), reader.section.size));
    }
    if (read_part(&reader, header.size, header.lines, sizeof(struct bpf_line_info),
                  &annotations->lines) &&
        read_part(&reader, header.size, header.fields, sizeof(struct bpf_core_relo),
                  &annotations->fields))
        return true;
    return REJECT(err, "damaged: its .BTF.ext section cannot be read; build it again");
}

static bool find(const struct records *records, size_t section, uint64_t offset, void *record,
                 size_t size)
{
    uint32_t at = index_get(&records->by_place, offset, (uint32_t)section);
    if (at != INDEX_NONE)
        memcpy(record, records->section + at, size);
    return at != INDEX_NONE;
}

bool annotations_line(const struct annotations *annotations, size_t section, uint64_t offset,
                      struct bpf_line_info *line)
{
    return find(&annotations->lines, section, offset, line, sizeof *line);
}

bool annotations_field(const struct annotations *annotations, size_t section, uint64_t offset,
                       struct bpf_core_relo *field)
{
    return find(&annotations->fields, section, offset, field, sizeof *field);
}
