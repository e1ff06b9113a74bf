#include "host/programs.h"

#include "base/file.h"
#include "base/text.h"
#include "host/tracepoint.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

bool program_stats_enable(struct pool *pool, struct error *err)
{
    return pool_fd(pool, bpf_enable_stats(BPF_STATS_RUN_TIME)) >= 0 ||
           FAIL(err, "cannot switch on BPF statistics: %m");
}

static bool read_info(int fd, struct bpf_prog_info *info)
{
    __u32 size = sizeof *info;
    *info = (struct bpf_prog_info){0};
    return bpf_obj_get_info_by_fd(fd, info, &size) == 0;
}

bool program_stats_read(int program_fd, struct program_stats *stats, struct error *err)
{
    struct bpf_prog_info info;
    if (!read_info(program_fd, &info))
        return FAIL(err, "cannot read a program's statistics: %m");
    *stats = (struct program_stats){info.run_time_ns, info.run_cnt, info.recursion_misses};
    return true;
}

struct program_stats program_stats_growth(struct program_stats before, struct program_stats after)
{
    return (struct program_stats){after.run_time_ns - before.run_time_ns,
                                  after.run_count - before.run_count,
                                  after.recursion_misses - before.recursion_misses};
}

bool program_stats_forced(void)
{
    return file_number("/proc/sys/kernel/bpf_stats_enabled", NULL) > 0;
}

/* The name of its first function. NULL if it was loaded without BTF. */
static const char *name_in_btf(struct pool *pool, int fd)
{
    struct bpf_func_info function = {0};
    struct bpf_prog_info info = {.nr_func_info = 1,
                                 .func_info_rec_size = sizeof function,
                                 .func_info = (uintptr_t)&function};
    __u32 size = sizeof info;
    if (bpf_obj_get_info_by_fd(fd, &info, &size) != 0 || !info.btf_id || !function.type_id)
        return NULL;
    struct btf *btf = btf__load_from_kernel_by_id(info.btf_id);
    const struct btf_type *type = btf ? btf__type_by_id(btf, function.type_id) : NULL;
    const char *name = type ? pool_strdup(pool, btf__name_by_offset(btf, type->name_off)) : NULL;
    btf__free(btf);
    return name;
}

bool program_describe(struct pool *pool, int program_fd, struct loaded_program *program)
{
    struct bpf_prog_info info;
    if (!read_info(program_fd, &info))
        return false;
    bool is_short = *info.name && strlen(info.name) < BPF_OBJ_NAME_LEN - 1;
    const char *full = is_short ? NULL : name_in_btf(pool, program_fd);
    const char *type = libbpf_bpf_prog_type_str(info.type);
    full = full && text_starts(full, info.name) ? full : NULL;
    *program =
        (struct loaded_program){.id = info.id,
                                .name = text_printable(pool, full ? full : info.name),
                                .name_may_be_cut = !full && !is_short && *info.name,
                                .type = type ? type : "unknown",
                                .tag = "",
                                .stats = {info.run_time_ns, info.run_cnt, info.recursion_misses}};
    for (size_t i = 0; i < sizeof info.tag; i++)
        program->tag = pool_printf(pool, "%s%02x", program->tag, info.tag[i]);
    if (!*program->name)
        program->name = pool_printf(pool, "unnamed_%s", program->tag);
    return true;
}

id_list program_maps(struct pool *pool, int program_fd)
{
    struct bpf_prog_info info;
    __u32 size = sizeof info;
    id_list ids = {0};
    if (!read_info(program_fd, &info) || !info.nr_map_ids)
        return ids;
    info = (struct bpf_prog_info){.nr_map_ids = info.nr_map_ids,
                                  .map_ids = (uintptr_t)EXTEND(pool, ids, info.nr_map_ids)};
    return bpf_obj_get_info_by_fd(program_fd, &info, &size) == 0 ? ids : (id_list){0};
}

double map_bytes_of(int map_fd)
{
    SCOPED_POOL(pool);
    return file_number(pool_printf(pool, "/proc/self/fdinfo/%d", map_fd), "memlock:");
}

bool programs_added_since(uint32_t *id)
{
    uint32_t before = *id;
    for (__u32 next = 0; bpf_prog_get_next_id(*id, &next) == 0;)
        *id = next;
    return *id != before;
}

/* False for one that has been unloaded meanwhile. */
static bool describe_by_id(struct pool *pool, uint32_t id, struct loaded_program *program)
{
    SCOPED_POOL(scope);
    return program_describe(pool, pool_fd(scope, bpf_prog_get_fd_by_id(id)), program);
}

bool programs_list(struct pool *pool, program_list *programs, struct error *err)
{
    *programs = (program_list){0};
    for (__u32 id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
        struct loaded_program program;
        if (describe_by_id(pool, id, &program))
            PUSH(pool, *programs, program);
    }
    return errno == ENOENT || FAIL(err, "cannot list BPF programs: %m");
}

static void add_name(struct pool *pool, text_list *names, uint32_t id)
{
    struct loaded_program program;
    if (describe_by_id(pool, id, &program))
        PUSH(pool, *names, pool_printf(pool, "%s (id %u)", program.name, id));
}

/* tp_btf and raw_tp programs both attach by a raw tracepoint link. */
static void add_raw_programs(struct pool *pool, text_list *names)
{
    for (__u32 id = 0; bpf_link_get_next_id(id, &id) == 0;) {
        SCOPED_POOL(scope);
        int fd = pool_fd(scope, bpf_link_get_fd_by_id(id));
        char tracepoint[128] = "";
        struct bpf_link_info info = {0};
        __u32 size = sizeof info;
        if (bpf_obj_get_info_by_fd(fd, &info, &size) != 0 ||
            info.type != BPF_LINK_TYPE_RAW_TRACEPOINT)
            continue;
        info.raw_tracepoint.tp_name = (uintptr_t)tracepoint;
        info.raw_tracepoint.tp_name_len = sizeof tracepoint;
        if (bpf_obj_get_info_by_fd(fd, &info, &size) == 0 && text_equal(tracepoint, "sched_switch"))
            add_name(pool, names, info.prog_id);
    }
}

static void add_classic_programs(struct pool *pool, text_list *names)
{
    SCOPED_POOL(scope);
    struct error ignored;
    id_list ids =
        tracepoint_programs(scope, tracepoint_open(scope, "sched/sched_switch", &ignored));
    EACH(id, ids)
        add_name(pool, names, *id);
}

text_list programs_on_switch(struct pool *pool)
{
    text_list names = {0};
    add_raw_programs(pool, &names);
    add_classic_programs(pool, &names);
    return names;
}
