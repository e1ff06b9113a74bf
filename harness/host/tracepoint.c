#include "host/tracepoint.h"

#include "base/file.h"

#include <linux/mount.h>
#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing"
/* The most that the kernel attaches to one. */
#define PROGRAM_LIMIT 64
#define DETACH_POLL_US 100
#define DETACH_POLLS 100000
#define MOST_CLOSERS 128

/* Where tracefs is not mounted, one mount that nobody else can see is kept, since each unmounting
 * is slow. */
static const char *tracefs_events(struct pool *pool)
{
    static int detached = -1;
    if (access(TRACEFS "/events", F_OK) == 0)
        return TRACEFS "/events";
    /* glibc has wrappers for these only from 2.36. */
    int context =
        detached < 0 ? pool_fd(pool, (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC)) : -1;
    if (context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        detached = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    return detached < 0 ? NULL : pool_printf(pool, "/proc/self/fd/%d/events", detached);
}

static bool event_id(const char *event, uint64_t *id, struct error *err)
{
    SCOPED_POOL(pool);
    const char *events = tracefs_events(pool);
    if (!events)
        return FAIL(err, "a classic tracepoint needs tracefs: mount -t tracefs none " TRACEFS);
    text_list paths = {0};
    if (!strpbrk(event, "*?[\\."))
        paths = file_glob(
            pool, pool_printf(pool, "%s/%s%s/id", events, strchr(event, '/') ? "" : "*/", event));
    double number = paths.count == 1 ? file_number(paths.items[0], NULL) : NAN;
    if (isnan(number))
        return FAIL(err, "this kernel has %s tracepoint %s",
                    paths.count > 1 ? "more than one" : "no", event);
    *id = (uint64_t)number;
    return true;
}

static int open_by_id(uint64_t id)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes, .type = PERF_TYPE_TRACEPOINT, .config = id, .disabled = true};
    /* A program attached on one CPU runs on all. */
    return (int)syscall(SYS_perf_event_open, &attributes, -1, sched_getcpu(), -1,
                        PERF_FLAG_FD_CLOEXEC);
}

/* A search of every category takes milliseconds, so the last few answers are kept. */
bool tracepoint_id(const char *event, uint64_t *id, struct error *err)
{
    static struct {
        char event[128];
        uint64_t id;
    } known[64];
    static size_t count;
    for (size_t i = 0; i < MIN(count, COUNT_OF(known)); i++) {
        *id = known[i].id;
        if (strcmp(known[i].event, event) == 0)
            return true;
    }
    if (!event_id(event, id, err))
        return false;
    snprintf(known[count % COUNT_OF(known)].event, sizeof known->event, "%s", event);
    known[count++ % COUNT_OF(known)].id = *id;
    return true;
}

static int open_event(const char *event, struct error *err)
{
    uint64_t id = 0;
    if (!tracepoint_id(event, &id, err))
        return -1;
    int fd = open_by_id(id);
    if (fd < 0)
        FAIL(err, "cannot open the tracepoint %s: %m", event);
    return fd;
}

int tracepoint_open(struct pool *pool, const char *event, struct error *err)
{
    return pool_fd(pool, open_event(event, err));
}

id_list tracepoint_programs(struct pool *pool, int event_fd)
{
    struct perf_event_query_bpf *query =
        pool_alloc(pool, 1, sizeof *query + PROGRAM_LIMIT * sizeof(__u32));
    query->ids_len = PROGRAM_LIMIT;
    bool known = ioctl(event_fd, PERF_EVENT_IOC_QUERY_BPF, query) == 0;
    return (id_list){query->ids, known ? query->prog_cnt : 0, 0};
}

struct attachment {
    const char *event;
    int fd;
};

static void *close_in_thread(void *fd)
{
    close((int)(intptr_t)fd);
    return NULL;
}

static size_t count_programs(int event_fd)
{
    SCOPED_POOL(pool);
    return tracepoint_programs(pool, event_fd).count;
}

static pthread_t closers[MOST_CLOSERS];
static size_t closers_started;
static size_t closers_joined;

void tracepoint_await_closing(void)
{
    while (closers_joined < closers_started)
        pthread_join(closers[closers_joined++ % MOST_CLOSERS], NULL);
}

/* Closing such an event waits tens of milliseconds for RCU, so a thread does it. */
static void close_later(int fd)
{
    /* A thread that is starting or ending may hold a lock, which a child would wait on for ever. */
    static bool joins_before_fork;
    joins_before_fork =
        joins_before_fork || pthread_atfork(tracepoint_await_closing, NULL, NULL) == 0;
    if (closers_started - closers_joined == MOST_CLOSERS)
        pthread_join(closers[closers_joined++ % MOST_CLOSERS], NULL);
    if (pthread_create(&closers[closers_started % MOST_CLOSERS], NULL, close_in_thread,
                       (void *)(intptr_t)fd) == 0)
        closers_started++;
    else
        close(fd);
}

/* The program comes off before that wait, and a second event shows when it has. */
static void detach(void *argument)
{
    const struct attachment *attachment = argument;
    struct error ignored;
    int watcher = open_event(attachment->event, &ignored);
    size_t before = count_programs(watcher);
    if (before)
        close_later(attachment->fd);
    else
        close(attachment->fd);
    for (int poll = 0; before && poll < DETACH_POLLS && count_programs(watcher) >= before; poll++)
        usleep(DETACH_POLL_US);
    if (watcher >= 0)
        close_later(watcher);
}

bool tracepoint_attach(struct pool *pool, const char *event, int program_fd, struct error *err)
{
    struct attachment *attachment = NEW(pool, struct attachment);
    *attachment = (struct attachment){event, open_event(event, err)};
    if (attachment->fd < 0)
        return false;
    if (ioctl(attachment->fd, PERF_EVENT_IOC_SET_BPF, program_fd) != 0 ||
        ioctl(attachment->fd, PERF_EVENT_IOC_ENABLE, 0) != 0) {
        pool_fd(pool, attachment->fd);
        return FAIL(err, "cannot attach to the tracepoint %s: %m", event);
    }
    pool_defer(pool, detach, attachment);
    return true;
}
