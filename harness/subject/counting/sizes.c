#include "subject/counting/sizes.h"

#include "host/loader.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

/* The verifier's closing statistics, and nothing else. */
#define LOG_STATISTICS 4
#define LOG_SIZE 65536

/* The log gives "stack depth 24+8", with a figure for each function. */
static double deepest_stack(const char *log)
{
    double deepest = NAN;
    const char *line = strstr(log, "stack depth ");
    for (char *at = (char *)line; at && *at && *at != '\n';) {
        if (*at >= '0' && *at <= '9')
            deepest = fmax(deepest, (double)strtoul(at, &at, 10));
        else
            at++;
    }
    return deepest;
}

static struct program_size size_of(const struct bpf_program *program)
{
    struct bpf_prog_info info = {0};
    __u32 length = sizeof info;
    size_t log_size = 0;
    if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &length) != 0)
        return (struct program_size){NAN, NAN, NAN, NAN};
    return (struct program_size){info.verified_insns ? (double)info.verified_insns : NAN,
                                 (double)info.xlated_prog_len / sizeof(struct bpf_insn),
                                 info.jited_prog_len ? (double)info.jited_prog_len : NAN,
                                 deepest_stack(bpf_program__log_buf(program, &log_size))};
}

/* libbpf puts the name that the object was opened under before ".bss" and its like. */
const char *sizes_map_name(const struct bpf_map *map)
{
    const char *section = bpf_map__is_internal(map) ? strchr(bpf_map__name(map), '.') : NULL;
    return section ? section : bpf_map__name(map);
}

bool sizes_measure(struct pool *pool, struct bpf_object *object, struct variant_result *variant,
                   struct error *err)
{
    SCOPED_POOL(scope);
    struct bpf_program *program = NULL;
    struct bpf_map *map = NULL;
    bpf_object__for_each_program(program, object) {
        bpf_program__set_log_level(program, LOG_STATISTICS);
        bpf_program__set_log_buf(program, pool_alloc(scope, LOG_SIZE, 1), LOG_SIZE);
    }
    if (!loader_load(object, err))
        return false;
    bpf_object__for_each_program(program, object) {
        struct program_result *out = result_program(variant, bpf_program__name(program));
        if (out && bpf_program__autoload(program))
            out->size = size_of(program);
    }
    variant->maps.count = 0;
    bpf_object__for_each_map(map, object) {
        const char *type = libbpf_bpf_map_type_str(bpf_map__type(map));
        if (bpf_map__fd(map) >= 0)
            PUSH(pool, variant->maps,
                 (struct map_result){pool_strdup(pool, sizes_map_name(map)),
                                     type ? type : "unknown", bpf_map__key_size(map),
                                     bpf_map__value_size(map), bpf_map__max_entries(map),
                                     map_bytes_of(bpf_map__fd(map)), .written = NAN,
                                     .most_entries = NAN, .growth = NAN});
    }
    return true;
}
