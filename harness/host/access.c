#include "host/access.h"

#include "base/clock.h"
#include "base/text.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define LOCK_PATH "/run/switchmark.lock"

static struct rlimit first_descriptor_limit;

bool access_check_privilege(struct error *err)
{
    /* Listing programs takes CAP_SYS_ADMIN in the first user namespace, as statistics do. */
    __u32 id = 0;
    if (bpf_prog_get_next_id(0, &id) == 0 || errno == ENOENT)
        return true;
    if (errno == ENOSYS)
        return FAIL(err,
                    "this kernel has no bpf system call; use one built with CONFIG_BPF_SYSCALL");
    if (geteuid() == 0)
        return FAIL(err,
                    "BPF is not permitted even for root; in a container, run it with --privileged");
    return FAIL(err, "loading BPF programs needs root (CAP_SYS_ADMIN); run this command with sudo");
}

bool access_check_btf(struct error *err)
{
    return access(KERNEL_BTF, R_OK) == 0 ||
           FAIL(err, KERNEL_BTF " is missing; use a kernel built with CONFIG_DEBUG_INFO_BTF");
}

void access_raise_limit(void)
{
    if (!first_descriptor_limit.rlim_max &&
        getrlimit(RLIMIT_NOFILE, &first_descriptor_limit) == 0) {
        struct rlimit raised = {first_descriptor_limit.rlim_max, first_descriptor_limit.rlim_max};
        setrlimit(RLIMIT_NOFILE, &raised);
    }
}

bool access_prepare(struct error *err)
{
    access_raise_limit();
    return access_check_privilege(err) && access_check_btf(err);
}

void access_restore_limit(void)
{
    if (first_descriptor_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &first_descriptor_limit);
}

bool kernel_has(const char *name, uint32_t btf_kind)
{
    struct btf *btf = btf__parse_raw(KERNEL_BTF);
    bool found = btf && btf__find_by_name_kind(btf, name, btf_kind) > 0;
    btf__free(btf);
    return found;
}

enum presence { UNKNOWN, LACKS, HAS };

/* libbpf 1.1's own probe does not know the verifier's newer wording. */
static bool has_helper(enum bpf_func_id helper, enum presence *known)
{
    if (*known == UNKNOWN) {
        const struct bpf_insn code[] = {{.code = BPF_JMP | BPF_CALL, .imm = helper},
                                        {.code = BPF_JMP | BPF_EXIT}};
        char log[1024] = "";
        LIBBPF_OPTS(bpf_prog_load_opts, options, .log_buf = log, .log_size = sizeof log);
        /* With no arguments set it never loads; the log says whether it got as far as those. */
        bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code, COUNT_OF(code), &options);
        *known = strstr(log, "cannot use helper") || strstr(log, "unknown func") ||
                         strstr(log, "invalid func")
                     ? LACKS
                     : HAS;
    }
    return *known == HAS;
}

bool kernel_lacks_read_value(void)
{
    static enum presence known;
    return !has_helper(BPF_FUNC_perf_event_read_value, &known);
}

bool kernel_has_task_storage(void)
{
    static enum presence known;
    return has_helper(BPF_FUNC_task_storage_get, &known);
}

bool kernel_has_ring_buffers(void)
{
    static enum presence known;
    return has_helper(BPF_FUNC_ringbuf_output, &known);
}

bool kernel_has_task_iterators(void)
{
    return kernel_has("bpf_iter__task", BTF_KIND_STRUCT);
}

bool kernel_has_member(const char *structure, const char *member)
{
    struct btf *btf = btf__parse_raw(KERNEL_BTF);
    int id = btf ? btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT) : 0;
    const struct btf_type *type = id > 0 ? btf__type_by_id(btf, (__u32)id) : NULL;
    bool found = false;
    for (int i = 0; type && i < btf_vlen(type); i++)
        found =
            found || text_equal(btf__name_by_offset(btf, btf_members(type)[i].name_off), member);
    btf__free(btf);
    return found;
}

bool kernel_has_tracepoint(const char *name)
{
    SCOPED_POOL(pool);
    return kernel_has(pool_printf(pool, "btf_trace_%s", name), BTF_KIND_TYPEDEF);
}

bool access_take_machine(struct pool *pool, void (*waiting)(pid_t holder), struct error *err)
{
    int fd = pool_fd(pool, open(LOCK_PATH, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (fd < 0)
        return FAIL(err, "cannot open " LOCK_PATH ", which keeps two runs apart: %m");
    /* A record lock names its holder, and children do not inherit it. */
    for (bool told = false;; told = true) {
        struct flock lock = {.l_type = F_WRLCK};
        if (fcntl(fd, F_SETLK, &lock) == 0)
            return true;
        if ((errno != EAGAIN && errno != EACCES) || fcntl(fd, F_GETLK, &lock) != 0)
            return FAIL(err, "cannot lock " LOCK_PATH ": %m");
        if (!told)
            waiting(lock.l_pid);
        if (!clock_sleep_until(clock_now_ns() + 200 * MILLISECOND_NS, err))
            return false;
    }
}
