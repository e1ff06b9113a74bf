/* The sections, symbols and relocations of an object's ELF file. Nothing in them is trusted. */
#pragma once

#include "base/file.h"
#include "base/index.h"

struct section {
    const char *name;
    struct bytes content;
    bool has_code;
};

struct symbol {
    const char *name;
    size_t section; /* 0 for what the kernel supplies */
    uint64_t offset;
    uint64_t size;
};

struct relocation {
    size_t section;
    uint64_t offset;
    size_t symbol;
};

struct tables {
    LIST(struct section) sections;
    LIST(struct symbol) symbols;
    LIST(struct relocation) relocations;
    struct index relocated; /* a place, to its symbol */
};

/* They point into `image`. */
struct tables tables_read(struct pool *pool, struct bytes image);
/* An empty one if there is none, as for the next. */
const struct section *tables_section(const struct tables *tables, size_t index);
const struct section *tables_section_named(const struct tables *tables, const char *name);
/* The function, map or variable that lies there. NULL if none does, as for the next three. */
const struct symbol *tables_symbol_at(const struct tables *tables, size_t section, uint64_t offset);
/* What the instruction there refers to. */
const struct symbol *tables_target_of(const struct tables *tables, size_t section, uint64_t offset);
const struct symbol *tables_function(const struct tables *tables, const char *name);
/* The table of tail calls that this relocation puts a program in. */
const struct symbol *tables_table_of(const struct tables *tables,
                                     const struct relocation *relocation);
/* Whether it has a variable of that name, to which no instruction refers. */
bool tables_leave_unread(const struct tables *tables, const char *variable);
