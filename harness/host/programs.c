#include "host/programs.h"

#include "base/file.h"
#include "base/text.h"
#include "host/tracepoint.h"

#include <bpf/bpf.h>
#include <errno.h>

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

/* NULL for one that has been unloaded meanwhile. */
static const char *name_of(struct pool *pool, uint32_t id)
{
    SCOPED_POOL(scope);
    struct bpf_prog_info info;
    return read_info(pool_fd(scope, bpf_prog_get_fd_by_id(id)), &info)
               ? text_printable(pool, info.name)
               : NULL;
}

bool programs_list(struct pool *pool, program_list *programs, struct error *err)
{
    *programs = (program_list){0};
    for (__u32 id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
        const char *name = name_of(pool, id);
        if (name)
            PUSH(pool, *programs, (struct loaded_program){id, name});
    }
    return errno == ENOENT || FAIL(err, "cannot list BPF programs: %m");
}

static void add_name(struct pool *pool, text_list *names, uint32_t id)
{
    const char *name = name_of(pool, id);
    if (name)
        PUSH(pool, *names, pool_printf(pool, "%s (id %u)", name, id));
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
