/* What an object's .BTF.ext section says of single instructions: their lines, and their CO-RE
 * fields. */
#pragma once

#include "subject/object/tables.h"

#include <bpf/btf.h>
#include <linux/bpf.h>

/* The records of one kind, by their instruction's place. */
struct records {
    struct index by_place;
    const char *section;
};

struct annotations {
    const struct btf *btf;
    struct records lines;
    struct records fields;
};

/* `btf` may be NULL. Refuses a section that is damaged. */
bool annotations_read(struct pool *pool, const struct tables *tables, const struct btf *btf,
                      struct annotations *annotations, struct error *err);
/* Each is false if the instruction at that byte of that section has none. */
bool annotations_line(const struct annotations *annotations, size_t section, uint64_t offset,
                      struct bpf_line_info *line);
bool annotations_field(const struct annotations *annotations, size_t section, uint64_t offset,
                       struct bpf_core_relo *field);
