#include "subject/object.h"

#include "base/text.h"
#include "host/constants.h"
#include "host/loader.h"
#include "host/streams.h"
#include "subject/layout.h"

#include <gelf.h>
#include <math.h>
#include <sha2.h>
#include <string.h>
#include <sys/param.h>

#define OBJECT_SIZE_LIMIT ((size_t)64 << 20)

static void end_elf(void *elf)
{
    elf_end(elf);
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
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image.data, image.size);
    GElf_Ehdr header;
    pool_defer(pool, end_elf, elf);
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

bool object_read(struct pool *pool, struct variant_spec *spec, struct error *err)
{
    if (!file_read(pool, spec->path, OBJECT_SIZE_LIMIT, &spec->image, err))
        return false;
    spec->sha256 = SHA256Data((const uint8_t *)spec->image.data, spec->image.size,
                              pool_alloc(pool, SHA256_DIGEST_STRING_LENGTH, 1));
    return check_elf(spec->image, err) || CONTEXT(err, "%s", spec->path);
}

static bool is_switch_program(const struct bpf_program *program)
{
    static const char *const sections[] = {
        "tp_btf/sched_switch",   "raw_tp/sched_switch",           "raw_tracepoint/sched_switch",
        "tp/sched/sched_switch", "tracepoint/sched/sched_switch",
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (text_equal(bpf_program__section_name(program), sections[i]))
            return true;
    return false;
}

static bool choose_program(struct pool *pool, struct bpf_object *object, struct variant_spec *spec,
                           struct error *err)
{
    text_list names = {0};
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object) {
        if (!is_switch_program(program))
            continue;
        if (text_equal(bpf_program__name(program), spec->program))
            return true;
        PUSH(pool, names, pool_strdup(pool, bpf_program__name(program)));
    }
    if (!names.count)
        return REJECT(err,
                      "it has no sched_switch program in a tp_btf, raw_tp or tracepoint section");
    if (spec->program)
        return REJECT(err, "it has no sched_switch program \"%s\" (it has %s)", spec->program,
                      text_join(pool, names, ", "));
    if (names.count > 1)
        return REJECT(err,
                      "it has several sched_switch programs (%s); choose one by adding :program=%s",
                      text_join(pool, names, ", "), names.items[0]);
    spec->program = names.items[0];
    return true;
}

static struct bpf_object *open_with_constants(struct pool *pool, const struct variant_spec *spec,
                                              struct error *err)
{
    struct bpf_object *object = loader_open(pool, spec->image.data, spec->image.size, err);
    EACH(constant, spec->constants)
        if (object && !constant_set(object, constant->variable, constant->value, err))
            return NULL;
    return object;
}

static bool inspect(struct pool *pool, struct variant_spec *spec, const struct layout *layout,
                    struct error *err)
{
    SCOPED_POOL(scope);
    struct bpf_object *object = open_with_constants(scope, spec, err);
    if (!object || !choose_program(pool, object, spec, err))
        return false;

    struct field_place places[METRIC_MAX];
    struct error mismatch;
    spec->is_kepler = layout_locate(object, &kepler_layout, places, &mismatch);
    if (layout && layout_locate(object, layout, places, err))
        spec->layout = *layout;
    else if (spec->is_kepler)
        spec->layout = kepler_layout;
    else if (layout)
        return CONTEXT(err, "the scenario's layout does not fit");
    else
        spec->why_no_totals = pool_printf(pool,
                                          "its layout is not Kepler's (%s), and the scenario has "
                                          "no \"layout\" that names its map and fields",
                                          mismatch.message);
    spec->totals = spec->layout.map ? TOTALS_HASH : TOTALS_NONE;

    spec->rate = constant_value(object, spec->layout.rate_variable ? spec->layout.rate_variable
                                                                   : kepler_layout.rate_variable);
    if (spec->rate < 0)
        return REJECT(err, "its sample rate is negative");
    spec->scale = spec->counter_scale = isnan(spec->rate) ? 1 : spec->rate + 1;
    return true;
}

bool object_inspect(struct pool *pool, struct variant_spec *spec, const struct layout *layout,
                    struct error *err)
{
    return inspect(pool, spec, layout, err) || CONTEXT(err, "%s", spec->path);
}

static bool indexed_by_cpu(const struct bpf_map *map, const struct variant_spec *spec)
{
    for (size_t i = 0; i < COUNTER_MAX; i++)
        if (text_equal(bpf_map__name(map), spec->layout.cpu_arrays[i]) ||
            (spec->is_kepler && text_equal(bpf_map__name(map), kepler_layout.cpu_arrays[i])))
            return true;
    return bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

static bool sets(const struct variant_spec *spec, const char *variable)
{
    EACH(constant, spec->constants)
        if (text_equal(constant->variable, variable))
            return true;
    return false;
}

struct bpf_object *object_open(struct pool *pool, const struct variant_spec *spec,
                               bool has_counters, struct error *err)
{
    struct bpf_object *object = open_with_constants(pool, spec, err);
    if (!object)
        return NULL;
    /* As Kepler itself does on a host without counters. */
    if (spec->is_kepler && !has_counters && !sets(spec, "HW") &&
        !isnan(constant_value(object, "HW")) && !constant_set(object, "HW", "0", err))
        return NULL;

    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object)
        bpf_program__set_autoload(program, text_equal(bpf_program__name(program), spec->program));
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object) {
        /* A pinned map would outlive the run, or be the very one that a deployed copy uses. */
        bpf_map__set_pin_path(map, NULL);
        if (indexed_by_cpu(map, spec))
            bpf_map__set_max_entries(map, MAX(bpf_map__max_entries(map), (__u32)cpus_limit()));
    }
    return object;
}

bool object_output_fails(struct bpf_object *object, const struct bpf_program *program)
{
    const struct bpf_insn *code = bpf_program__insns(program);
    for (size_t at = 0; at < bpf_program__insn_cnt(program); at++)
        if (code[at].code == (BPF_JMP | BPF_CALL) && !code[at].src_reg &&
            code[at].imm == BPF_FUNC_perf_event_output)
            return true;
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object)
        if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF && ring_is_over_half_written(map))
            return true;
    return false;
}

static bool agree_on(const struct variant_spec *spec, struct bpf_object *left,
                     struct bpf_object *right, const char *ignored)
{
    EACH(constant, spec->constants)
        if (!text_equal(constant->variable, ignored) &&
            constant_value(left, constant->variable) != constant_value(right, constant->variable))
            return false;
    return true;
}

bool object_same_constants(const struct variant_spec *left, const struct variant_spec *right,
                           const char *ignored)
{
    SCOPED_POOL(pool);
    struct error unused;
    struct bpf_object *first = open_with_constants(pool, left, &unused);
    struct bpf_object *second = open_with_constants(pool, right, &unused);
    return first && second && agree_on(left, first, second, ignored) &&
           agree_on(right, first, second, ignored);
}
