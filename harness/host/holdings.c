#include "host/holdings.h"

#include "base/file.h"
#include "base/text.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

/* The kernel's own BTF is the first that it makes. */
#define KERNEL_BTF_ID 1

struct search {
    struct pool *pool;
    struct holdings found;
    uint32_t pid;
};

struct held_program *holdings_program(const struct holdings *holdings, uint32_t id)
{
    EACH(program, holdings->programs)
        if (program->id == id)
            return program;
    return NULL;
}

static void add_map(struct search *search, uint32_t id);

static struct held_program *add_program(struct search *search, uint32_t id)
{
    SCOPED_POOL(scope);
    if (!holdings_program(&search->found, id)) {
        PUSH(search->pool, search->found.programs,
             (struct held_program){.id = id, .pid = search->pid});
        id_list maps = program_maps(scope, pool_fd(scope, bpf_prog_get_fd_by_id(id)));
        EACH(map, maps)
            add_map(search, *map);
    }
    return holdings_program(&search->found, id);
}

/* To user space, a table of tail calls gives the ids of its programs. */
static void add_map(struct search *search, uint32_t id)
{
    SCOPED_POOL(scope);
    struct bpf_map_info info = {0};
    __u32 size = sizeof info;
    if (id_list_has(search->found.maps, id))
        return;
    PUSH(search->pool, search->found.maps, id);
    int fd = pool_fd(scope, bpf_map_get_fd_by_id(id));
    if (bpf_obj_get_info_by_fd(fd, &info, &size) != 0 || info.type != BPF_MAP_TYPE_PROG_ARRAY)
        return;
    for (__u32 key = 0, program = 0; key < info.max_entries; key++)
        if (bpf_map_lookup_elem(fd, &key, &program) == 0)
            add_program(search, program)->tail_called = true;
}

static const char *type_of(uint32_t id)
{
    SCOPED_POOL(pool);
    struct loaded_program program;
    return program_describe(pool, pool_fd(pool, bpf_prog_get_fd_by_id(id)), &program) ? program.type
                                                                                      : "unknown";
}

/* For a perf event or a raw tracepoint's link. A loader may close the program's own descriptor. */
static bool add_by_query(struct search *search, int fd)
{
    static const char *const words[] = {
        [BPF_FD_TYPE_RAW_TRACEPOINT] = "raw_tp", [BPF_FD_TYPE_TRACEPOINT] = "tracepoint",
        [BPF_FD_TYPE_KPROBE] = "kprobe",         [BPF_FD_TYPE_KRETPROBE] = "kretprobe",
        [BPF_FD_TYPE_UPROBE] = "uprobe",         [BPF_FD_TYPE_URETPROBE] = "uretprobe"};
    char event[512] = "";
    __u32 length = sizeof event;
    __u32 id = 0;
    __u32 kind = 0;
    __u64 offset = 0;
    __u64 address = 0;
    if (bpf_task_fd_query((int)search->pid, fd, 0, event, &length, &id, &kind, &offset, &address) ||
        kind >= COUNT_OF(words))
        return false;
    const char *word = text_equal(type_of(id), "tracing") ? "tp_btf" : words[kind];
    add_program(search, id)->hook =
        pool_printf(search->pool, "%s/%s", word, text_printable(search->pool, event));
    return true;
}

static const char *kernel_function(struct pool *pool, uint32_t type_id)
{
    static struct btf *kernel; /* it takes long to read, and never changes */
    kernel = kernel ? kernel : btf__load_vmlinux_btf();
    const struct btf_type *type = kernel ? btf__type_by_id(kernel, type_id) : NULL;
    return pool_strdup(pool, type ? btf__name_by_offset(kernel, type->name_off) : "");
}

static void add_link(struct search *search, uint32_t link_id)
{
    SCOPED_POOL(scope);
    struct bpf_link_info link = {0};
    __u32 size = sizeof link;
    if (bpf_obj_get_info_by_fd(pool_fd(scope, bpf_link_get_fd_by_id(link_id)), &link, &size) != 0 ||
        !link.prog_id)
        return;
    struct held_program *program = add_program(search, link.prog_id);
    bool on_entry = link.tracing.attach_type == BPF_TRACE_FENTRY;
    if (link.type == BPF_LINK_TYPE_TRACING && link.tracing.target_obj_id == KERNEL_BTF_ID &&
        (on_entry || link.tracing.attach_type == BPF_TRACE_FEXIT))
        program->hook = pool_printf(search->pool, "%s/%s", on_entry ? "fentry" : "fexit",
                                    kernel_function(scope, link.tracing.target_btf_id));
    else if (!program->hook)
        program->hook = type_of(link.prog_id);
}

/* 0 if the descriptor has been closed meanwhile. */
static uint32_t id_in(const struct search *search, int fd, const char *key)
{
    SCOPED_POOL(pool);
    double id = file_number(pool_printf(pool, "/proc/%u/fdinfo/%d", search->pid, fd), key);
    return id > 0 ? (uint32_t)id : 0;
}

static void add_descriptor(struct search *search, int fd, const char *kind)
{
    uint32_t id = 0;
    if (text_equal(kind, "anon_inode:[perf_event]"))
        add_by_query(search, fd);
    else if (!text_starts(kind, "anon_inode:bpf") || add_by_query(search, fd))
        return;
    else if ((id = id_in(search, fd, "link_id:")))
        add_link(search, id);
    else if ((id = id_in(search, fd, "prog_id:")))
        add_program(search, id);
    else if ((id = id_in(search, fd, "map_id:")))
        add_map(search, id);
}

static void add_process(struct search *search)
{
    SCOPED_POOL(pool);
    DIR *folder = opendir(pool_printf(pool, "/proc/%u/fd", search->pid));
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char kind[32] = "";
        if (readlinkat(dirfd(folder), entry->d_name, kind, sizeof kind - 1) > 0)
            add_descriptor(search, (int)strtol(entry->d_name, NULL, 10), kind);
    }
    closedir(folder);
}

struct holdings holdings_of(struct pool *pool, id_list pids)
{
    struct search search = {.pool = pool};
    EACH(pid, pids) {
        search.pid = *pid;
        add_process(&search);
    }
    return search.found;
}
