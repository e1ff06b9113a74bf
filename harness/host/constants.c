#include "host/constants.h"

#include "base/parse.h"
#include "base/text.h"

#include <bpf/btf.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

struct place {
    const char *name;
    char *bytes; /* in the image from which libbpf fills the map */
    size_t size;
    const struct btf_type *type; /* NULL for an unsigned integer of no stated type */
};

typedef LIST(struct place) place_list;

/* The members of a struct variable, as VARIABLE.MEMBER. Bit fields have no bytes of their own. */
static void add_members(struct pool *pool, const struct btf *btf, struct place whole,
                        place_list *places)
{
    for (__u32 i = 0; btf_is_struct(whole.type) && i < btf_vlen(whole.type); i++) {
        const struct btf_member *member = &btf_members(whole.type)[i];
        const char *name = btf__name_by_offset(btf, member->name_off);
        const struct btf_type *type =
            btf__type_by_id(btf, (__u32)btf__resolve_type(btf, member->type));
        size_t offset = btf_member_bit_offset(whole.type, i) / 8;
        __s64 size = btf__resolve_size(btf, member->type);
        if (name && type && size > 0 && offset + (size_t)size <= whole.size &&
            !btf_member_bitfield_size(whole.type, i))
            PUSH(pool, *places,
                 (struct place){
                     pool_printf(pool, "%s%s%s", whole.name, *whole.name ? "." : "", name),
                     whole.bytes + offset, (size_t)size, type});
    }
}

static void add_places(struct pool *pool, const struct btf *btf, struct bpf_map *map,
                       place_list *places)
{
    size_t size = 0;
    char *image = (char *)bpf_map__initial_value(map, &size);
    const struct btf_type *section = btf__type_by_id(btf, bpf_map__btf_value_type_id(map));
    if (!image || !section || !btf_is_datasec(section))
        return;
    const struct btf_var_secinfo *entries = btf_var_secinfos(section);
    for (int i = 0; i < btf_vlen(section); i++) {
        const struct btf_type *variable = btf__type_by_id(btf, entries[i].type);
        if (!variable || (size_t)entries[i].offset + entries[i].size > size)
            continue;
        struct place place = {btf__name_by_offset(btf, variable->name_off),
                              image + entries[i].offset, entries[i].size,
                              btf__type_by_id(btf, (__u32)btf__resolve_type(btf, variable->type))};
        if (!place.name || !place.type)
            continue;
        PUSH(pool, *places, place);
        add_members(pool, btf, place, places);
    }
}

static bool find_place(struct bpf_object *object, const char *variable, struct place *found,
                       struct error *err)
{
    SCOPED_POOL(pool);
    const struct btf *btf = bpf_object__btf(object);
    place_list places = {0};
    text_list names = {0};
    struct bpf_map *map = NULL;
    if (!btf)
        return REJECT(err, "it has no BTF in which to find the variable \"%s\"; compile it with -g",
                      variable);
    bpf_object__for_each_map(map, object)
        if (bpf_map__is_internal(map))
            add_places(pool, btf, map, &places);
    EACH(place, places) {
        *found = (struct place){variable, place->bytes, place->size, place->type};
        if (text_equal(place->name, variable))
            return true;
        PUSH(pool, names, place->name);
    }
    return REJECT(err, "it has no variable \"%s\" (it has %s)", variable,
                  names.count ? text_join(pool, names, ", ") : "none");
}

bool constant_set_bytes(struct bpf_object *object, const char *variable, const void *value,
                        size_t size, struct error *err)
{
    struct place place;
    if (!find_place(object, variable, &place, err))
        return false;
    if (place.size != size)
        return REJECT(err, "variable \"%s\" has %zu bytes, not %zu", variable, place.size, size);
    memcpy(place.bytes, value, size);
    return true;
}

static bool is_number(const struct place *place)
{
    return (!place->type || btf_is_int(place->type) || btf_is_any_enum(place->type)) &&
           place->size && place->size <= sizeof(uint64_t);
}

static bool has_encoding(const struct place *place, int encoding)
{
    return place->type && btf_is_int(place->type) && (btf_int_encoding(place->type) & encoding);
}

/* The low `size` bytes of `*value`. */
static char *low_bytes(uint64_t *value, size_t size)
{
    return (char *)value + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof *value - size : 0);
}

static bool store_number(struct place place, const char *what, const char *text, struct error *err)
{
    if (!is_number(&place))
        return REJECT(err, "%s is not an integer, enum or bool", what);

    bool is_signed = has_encoding(&place, BTF_INT_SIGNED);
    bool negative = *text == '-';
    uint64_t most =
        has_encoding(&place, BTF_INT_BOOL) ? 1 : UINT64_MAX >> (64 - 8 * place.size + is_signed);
    const char *digits = text + negative;
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        value = strcasecmp(text, "true") == 0;
    else if (*digits < '0' || *digits > '9' || *end || errno || (negative && !is_signed) ||
             value > most + negative)
        return REJECT(err, "\"%s\" is not a value that %s can hold", text, what);
    value = negative ? -value : value;
    memcpy(place.bytes, low_bytes(&value, place.size), place.size);
    return true;
}

bool constant_set(struct bpf_object *object, const char *variable, const char *text,
                  struct error *err)
{
    SCOPED_POOL(pool);
    struct place place;
    return find_place(object, variable, &place, err) &&
           store_number(place, pool_printf(pool, "variable \"%s\"", variable), text, err);
}

bool constant_encode(const struct btf *btf, uint32_t type_id, struct bytes into, const char *member,
                     const char *text, struct error *err)
{
    SCOPED_POOL(pool);
    int resolved = btf && type_id ? btf__resolve_type(btf, type_id) : -1;
    struct place whole = {"", into.data, into.size,
                          resolved > 0 ? btf__type_by_id(btf, (__u32)resolved) : NULL};
    place_list members = {0};
    if (!member) {
        if (!is_number(&whole))
            whole = (struct place){"", into.data, MIN(into.size, sizeof(uint64_t)), NULL};
        return store_number(whole, "it", text, err);
    }
    if (whole.type)
        add_members(pool, btf, whole, &members);
    EACH(place, members)
        if (text_equal(place->name, member))
            return store_number(*place, pool_printf(pool, "member \"%s\"", member), text, err);
    return REJECT(err, "it has no member \"%s\"", member);
}

double constant_value(struct bpf_object *object, const char *variable)
{
    struct place place;
    struct error ignored;
    uint64_t value = 0;
    if (!find_place(object, variable, &place, &ignored) || !is_number(&place))
        return NAN;
    memcpy(low_bytes(&value, place.size), place.bytes, place.size);
    bool negative = has_encoding(&place, BTF_INT_SIGNED) && value >> (8 * place.size - 1);
    return (double)value - (negative ? ldexp(1, 8 * (int)place.size) : 0);
}
