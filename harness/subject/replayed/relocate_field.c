#include "subject/replayed/relocate_field.h"

#include "base/parse.h"
#include "base/text.h"
#include "interpreter/kernel.h"

#include <stdlib.h>
#include <string.h>

#define UNKNOWN_FIELD "a kernel field that its BTF does not name"

/* A field as the object declares it. */
struct access {
    const char *type;
    const char *path;
    const struct btf_type *field;
    uint64_t size;
    uint64_t within; /* bytes from the field's start, for an element of an array */
    bool is_bit_field;
};

static const struct btf_type *resolve(const struct btf *btf, uint32_t id)
{
    int resolved = id < btf__type_cnt(btf) ? btf__resolve_type(btf, id) : -1;
    return resolved > 0 ? btf__type_by_id(btf, (uint32_t)resolved) : NULL;
}

/* "task_struct___old" stands for "task_struct". */
static const char *kernel_name(struct pool *pool, const struct btf *btf,
                               const struct btf_type *type)
{
    const char *name = btf__name_by_offset(btf, type->name_off);
    name = name ? name : "";
    const char *flavour = strstr(name, "___");
    return flavour ? pool_printf(pool, "%.*s", (int)(flavour - name), name) : name;
}

static bool step_into(struct pool *pool, const struct btf *btf, uint32_t index,
                      struct access *access)
{
    uint32_t id = 0;
    bool is_element = btf_is_array(access->field);
    if (is_element) {
        id = btf_array(access->field)->type;
    } else if (btf_is_composite(access->field) && index < btf_vlen(access->field)) {
        const char *name = btf__name_by_offset(btf, btf_members(access->field)[index].name_off);
        if (name && *name)
            access->path =
                pool_printf(pool, "%s%s%s", access->path, *access->path ? "." : "", name);
        access->is_bit_field = btf_member_bitfield_size(access->field, index);
        id = btf_members(access->field)[index].type;
    }

    access->field = resolve(btf, id);
    if (!access->field)
        return false;
    access->size = btf_is_ptr(access->field)     ? sizeof(uint64_t)
                   : btf_is_array(access->field) ? 0
                                                 : access->field->size;
    access->within += is_element ? index * access->size : 0;
    return true;
}

/* The record has indexes such as "0:2:1". The first is into the pointer, as an array. */
static bool read_access(struct pool *pool, const struct btf *btf, struct bpf_core_relo record,
                        struct access *access)
{
    const char *text = btf__name_by_offset(btf, record.access_str_off);
    *access = (struct access){.path = "", .field = resolve(btf, record.type_id)};
    if (!access->field || !text)
        return false;

    access->type = kernel_name(pool, btf, access->field);
    text_list indexes = parse_split(pool, text, ':');
    for (size_t i = 1; i < indexes.count && record.kind <= BPF_CORE_FIELD_RSHIFT_U64; i++)
        if (!step_into(pool, btf, (uint32_t)strtoul(indexes.items[i], NULL, 10), access))
            return false;
    return record.kind > BPF_CORE_FIELD_RSHIFT_U64 || text_equal(indexes.items[0], "0");
}

static bool patch(struct bpf_insn *insn, uint64_t value)
{
    int class = BPF_CLASS(insn->code);
    if (class == BPF_LDX || class == BPF_ST || class == BPF_STX) {
        insn->off = (int16_t)value;
        return value <= INT16_MAX;
    }

    insn->imm = (int32_t)value;
    return class == BPF_LD || BPF_SRC(insn->code) == BPF_K;
}

static uint64_t value_for(enum bpf_core_relo_kind kind, const struct access *access,
                          struct kernel_field field)
{
    switch (kind) {
    case BPF_CORE_FIELD_BYTE_OFFSET:
        return field.offset + access->within;
    case BPF_CORE_FIELD_BYTE_SIZE:
        return access->size ? access->size : field.size;
    case BPF_CORE_FIELD_SIGNED:
        return field.is_signed;
    case BPF_CORE_FIELD_EXISTS:
        return 1;
    default: /* the shifts that leave a bit field, and here the whole field */
        return 64 - 8 * access->size;
    }
}

/* A number must have the kernel's size, and an element lie within its array. */
static bool fits(const struct access *access, struct kernel_field field)
{
    if (btf_is_composite(access->field) || btf_is_array(access->field))
        return true;
    if (field.size > sizeof(uint64_t))
        return access->within + access->size <= field.size;
    return access->size == field.size && !access->within && !access->is_bit_field;
}

const char *relocate_field(struct pool *pool, const struct btf *btf, struct bpf_core_relo record,
                           struct bpf_insn *insn)
{
    struct access access;
    struct kernel_field field;
    if (record.kind == BPF_CORE_TYPE_ID_LOCAL)
        return NULL;
    if (!read_access(pool, btf, record, &access))
        return UNKNOWN_FIELD;
    if (record.kind > BPF_CORE_FIELD_RSHIFT_U64)
        return pool_printf(pool, "the kernel's own type %s", access.type);

    const char *name = pool_printf(pool, "%s.%s", access.type, access.path);
    if (!kernel_find_field(access.type, access.path, &field))
        return name;
    if (!fits(&access, field))
        return pool_printf(pool, "%s at another size than the kernel's", name);
    return patch(insn, value_for(record.kind, &access, field)) ? NULL : name;
}
