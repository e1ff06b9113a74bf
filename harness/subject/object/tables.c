#include "subject/object/tables.h"

#include "base/text.h"
#include "subject/object/object_file.h"

#include <linux/bpf.h>
#include <string.h>

static void read_table(struct pool *pool, struct tables *tables, Elf *elf, const GElf_Shdr *about,
                       Elf_Data *data)
{
    GElf_Sym symbol;
    GElf_Rel relocation;
    for (int i = 0; about->sh_type == SHT_SYMTAB && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, about->sh_link, symbol.st_name);
        PUSH(pool, tables->symbols,
             (struct symbol){name ? name : "", symbol.st_shndx, symbol.st_value, symbol.st_size});
    }
    for (int i = 0; about->sh_type == SHT_REL && gelf_getrel(data, i, &relocation); i++) {
        PUSH(pool, tables->relocations,
             (struct relocation){about->sh_info, relocation.r_offset,
                                 GELF_R_SYM(relocation.r_info)});
        index_put(pool, &tables->relocated, relocation.r_offset, about->sh_info,
                  (uint32_t)GELF_R_SYM(relocation.r_info));
    }
}

struct tables tables_read(struct pool *pool, struct bytes image)
{
    struct tables tables = {0};
    Elf *elf = object_file_elf(pool, image);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    ADD(pool, tables.sections)->name = "";
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr about = {0};
        Elf_Data *data = gelf_getshdr(section, &about) ? elf_getdata(section, NULL) : NULL;
        const char *name = elf_strptr(elf, names, about.sh_name);
        struct section *kept = ADD(pool, tables.sections);
        kept->name = name ? name : "";
        if (!data || !data->d_buf)
            continue;

        kept->content = (struct bytes){data->d_buf, data->d_size};
        kept->has_code = about.sh_flags & SHF_EXECINSTR;
        read_table(pool, &tables, elf, &about, data);
    }
    return tables;
}

const struct section *tables_section(const struct tables *tables, size_t index)
{
    return &tables->sections.items[index < tables->sections.count ? index : 0];
}

const struct section *tables_section_named(const struct tables *tables, const char *name)
{
    EACH(section, tables->sections)
        if (text_equal(section->name, name))
            return section;
    return tables_section(tables, 0);
}

const struct symbol *tables_symbol_at(const struct tables *tables, size_t section, uint64_t offset)
{
    EACH(symbol, tables->symbols)
        if (symbol->section == section && offset - symbol->offset < symbol->size)
            return symbol;
    return NULL;
}

const struct symbol *tables_target_of(const struct tables *tables, size_t section, uint64_t offset)
{
    uint32_t number = index_get(&tables->relocated, offset, (uint32_t)section);
    return number < tables->symbols.count ? &tables->symbols.items[number] : NULL;
}

const struct symbol *tables_function(const struct tables *tables, const char *name)
{
    EACH(symbol, tables->symbols)
        if (text_equal(symbol->name, name) && tables_section(tables, symbol->section)->has_code)
            return symbol;
    return NULL;
}

/* A table's entries follow its definition, which older compilers leave out of its size. */
const struct symbol *tables_table_of(const struct tables *tables,
                                     const struct relocation *relocation)
{
    const struct symbol *table = NULL;
    if (!text_equal(tables_section(tables, relocation->section)->name, ".maps"))
        return NULL;

    EACH(symbol, tables->symbols)
        if (symbol->section == relocation->section && symbol->size &&
            symbol->offset <= relocation->offset && (!table || symbol->offset > table->offset))
            table = symbol;
    return table;
}

/* A static variable is referred to by its section, with its offset in the instruction. */
static bool refers_to(const struct tables *tables, const struct relocation *relocation,
                      const struct symbol *variable)
{
    struct bytes code = tables_section(tables, relocation->section)->content;
    const struct symbol *target = tables_target_of(tables, relocation->section, relocation->offset);
    struct bpf_insn load;
    if (!target || target->section != variable->section || code.size < sizeof load ||
        relocation->offset > code.size - sizeof load)
        return false;
    memcpy(&load, code.data + relocation->offset, sizeof load);
    return target->offset + (uint32_t)load.imm - variable->offset < variable->size;
}

bool tables_leave_unread(const struct tables *tables, const char *variable)
{
    const struct symbol *found = NULL;
    EACH(symbol, tables->symbols)
        if (symbol->section && text_equal(symbol->name, variable))
            found = symbol;
    EACH(relocation, tables->relocations)
        if (found && tables_section(tables, relocation->section)->has_code &&
            refers_to(tables, relocation, found))
            return false;
    return found != NULL;
}
