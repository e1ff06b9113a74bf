#include "subject/object/needs.h"

#include "base/text.h"
#include "subject/object/tables.h"

#include <bpf/libbpf.h>
#include <string.h>

static bool has_section(const struct tables *tables, const char *prefix)
{
    EACH(section, tables->sections)
        if (text_starts(section->name, prefix))
            return true;
    return false;
}

/* As a tag or a name in its BTF. */
static bool has_word(const struct tables *tables, const char *word)
{
    struct bytes btf = tables_section_named(tables, ".BTF")->content;
    return btf.size && memmem(btf.data, btf.size, word, strlen(word));
}

static bool names_kernel_symbol(const struct tables *tables, const char *part)
{
    EACH(symbol, tables->symbols)
        if (!symbol->section && strstr(symbol->name, part))
            return true;
    return false;
}

/* The newest first, each with the minor version of libbpf 1 that brought it. */
static const struct {
    uint32_t minor;
    const char *what;
    bool (*is_used)(const struct tables *tables, const char *text);
    const char *text;
} features[] = {
    {7, "jump tables", has_section, ".jumptables"},
    {4, "variables in an arena", has_section, ".addr_space."},
    {4, "optional struct_ops maps", has_section, "?.struct_ops"},
    {4, "64-bit numbers in a map's definition", has_word, "__unique_value"},
    {4, "tags on a function's arguments", has_word, "arg:ctx"},
    {3, "an exception callback", has_word, "exception_callback:"},
    {3, "flavours of a kfunc", names_kernel_symbol, "___"},
    {2, "struct_ops links", has_section, ".struct_ops.link"},
};

void needs_explain(struct bytes image, struct error *err)
{
    SCOPED_POOL(pool);
    struct tables tables = tables_read(pool, image);
    const char *cause = pool_strdup(pool, err->message);
    if (text_equal(tables_section_named(&tables, "maps")->name, "maps") ||
        has_section(&tables, "maps/")) {
        REJECT(err,
               "it defines maps in the old section \"maps\", which libbpf 1 does not read; define "
               "them with __uint and __type in SEC(\".maps\"), or in Aya with #[btf_map]");
        return;
    }

    for (size_t i = 0; i < COUNT_OF(features) && libbpf_major_version() == 1; i++) {
        if (features[i].minor > libbpf_minor_version() &&
            features[i].is_used(&tables, features[i].text)) {
            REJECT(err,
                   "it needs libbpf 1.%u or later, for %s, and this switchmark has %s; build it "
                   "with a newer one: %s",
                   features[i].minor, features[i].what, libbpf_version_string(), cause);
            return;
        }
    }
}
