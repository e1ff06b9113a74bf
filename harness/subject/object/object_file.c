#include "subject/object/object_file.h"

#include "base/text.h"

#include <sha2.h>
#include <string.h>

#define OBJECT_SIZE_LIMIT ((size_t)64 << 20)

static void end_elf(void *elf)
{
    elf_end(elf);
}

Elf *object_file_elf(struct pool *pool, struct bytes image)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image.data, image.size);
    pool_defer(pool, end_elf, elf);
    return elf;
}

static bool lies_within(uint64_t offset, uint64_t size, size_t file_size)
{
    return offset <= file_size && size <= file_size - offset;
}

static bool sections_are_whole(Elf *elf, const GElf_Ehdr *header, size_t file_size)
{
    if (!lies_within(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize, file_size))
        return false;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr about;
        if (!gelf_getshdr(section, &about) ||
            (about.sh_type != SHT_NOBITS &&
             !lies_within(about.sh_offset, about.sh_size, file_size)))
            return false;
    }
    return true;
}

static bool check_elf(struct bytes image, struct error *err)
{
    SCOPED_POOL(pool);
    bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    if (image.size < SELFMAG || memcmp(image.data, ELFMAG, SELFMAG) != 0)
        return REJECT(err, "not a BPF object: it is not an ELF file");
    Elf *elf = object_file_elf(pool, image);
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return REJECT(err, "truncated or damaged: its ELF header cannot be read");
    if (header.e_machine != EM_BPF)
        return REJECT(err,
                      "not a BPF object: it is ELF for machine %u; compile with clang -target bpf",
                      header.e_machine);
    if ((header.e_ident[EI_DATA] == ELFDATA2MSB) != big_endian)
        return REJECT(err, "it has the other byte order; compile with -target %s for this host",
                      big_endian ? "bpfeb" : "bpfel");
    if (!sections_are_whole(elf, &header, image.size))
        return REJECT(err, "truncated: its sections run past its %zu bytes", image.size);
    return true;
}

static bool holds_programs(Elf *elf, size_t index)
{
    GElf_Shdr about;
    size_t names = 0;
    return gelf_getshdr(elf_getscn(elf, index), &about) && (about.sh_flags & SHF_EXECINSTR) &&
           elf_getshdrstrndx(elf, &names) == 0 &&
           !text_equal(elf_strptr(elf, names, about.sh_name), ".text");
}

/* Go's loader takes a static program, and libbpf refuses the whole object for one. */
static void make_programs_global(struct bytes image)
{
    SCOPED_POOL(pool);
    Elf *elf = object_file_elf(pool, image);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr about;
        if (!gelf_getshdr(section, &about) || about.sh_type != SHT_SYMTAB)
            continue;
        for (size_t i = 0; i < about.sh_size / sizeof(Elf64_Sym); i++) {
            char *stored = image.data + about.sh_offset + i * sizeof(Elf64_Sym);
            Elf64_Sym symbol;
            memcpy(&symbol, stored, sizeof symbol);
            if (symbol.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC) &&
                holds_programs(elf, symbol.st_shndx))
                stored[offsetof(Elf64_Sym, st_info)] = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
        }
    }
}

bool object_file_read(struct pool *pool, struct variant_spec *spec, struct error *err)
{
    if (!file_read(pool, spec->path, OBJECT_SIZE_LIMIT, &spec->image, err))
        return false;
    spec->sha256 = SHA256Data((const uint8_t *)spec->image.data, spec->image.size,
                              pool_alloc(pool, SHA256_DIGEST_STRING_LENGTH, 1));
    if (!check_elf(spec->image, err))
        return CONTEXT(err, "%s", spec->path);
    make_programs_global(spec->image);
    return true;
}
