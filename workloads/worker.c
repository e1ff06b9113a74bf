/* The building blocks of load.h. */
#include "load.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CPU_LIMIT 65536
#define MASK_SIZE CPU_ALLOC_SIZE(CPU_LIMIT)

void die(const char *step)
{
    fprintf(stderr, "switchmark-load: %s: %m\n", step);
    exit(1);
}

uint64_t argument(char **arguments, int position, uint64_t otherwise)
{
    for (int i = 0; i <= position; i++)
        if (!arguments[i])
            return otherwise;
    char *end = NULL;
    uint64_t value = strtoull(arguments[position], &end, 10);
    errno = EINVAL;
    if (*end || *arguments[position] < '0' || *arguments[position] > '9')
        die(arguments[position]);
    return value;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * Spins on the wall clock, which takes no system call, and checks the CPU clock only between
 * spins.
 */
void burn(uint64_t cpu_ns)
{
    uint64_t used_ns = cpu_ns ? thread_cpu_ns() : 0;
    for (uint64_t goal_ns = used_ns + cpu_ns; used_ns < goal_ns; used_ns = thread_cpu_ns()) {
        uint64_t until_ns = now_ns() + goal_ns - used_ns;
        while (now_ns() < until_ns) {
        }
    }
}

void nap(uint64_t duration_ns)
{
    struct timespec pause = {(time_t)(duration_ns / 1000000000), (long)(duration_ns % 1000000000)};
    if (duration_ns)
        nanosleep(&pause, NULL);
}

void touch_pages(size_t count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (!count)
        return;
    char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        die("mmap");
    madvise(memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, count * page);
}

_Atomic uint64_t *progress_lane(void)
{
    static _Atomic uint64_t unshared;
    const char *fd = getenv(PROGRESS_FD_VARIABLE);
    if (!fd)
        return &unshared;
    struct progress_page *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, (int)strtol(fd, NULL, 10), 0);
    if (page == MAP_FAILED)
        die(PROGRESS_FD_VARIABLE);
    return &page->lanes[page->lanes_taken++ % PROGRESS_LANES].done;
}

bool in_worker(const char *name)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        die("fork");
    if (child > 0)
        return false;
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    return true;
}

void in_threads(uint64_t count, void *(*work)(void *), void *context)
{
    for (uint64_t i = 1; i < count; i++) {
        pthread_t thread;
        errno = pthread_create(&thread, NULL, work, context);
        if (errno)
            die("pthread_create");
    }
    work(context);
}

int await_workers(void)
{
    int status = 0;
    while (wait(&status) > 0)
        if (status != 0)
            return 1;
    return 0;
}

static const cpu_set_t *first_allowed(void)
{
    static cpu_set_t *mask;
    if (!mask && (!(mask = CPU_ALLOC(CPU_LIMIT)) || sched_getaffinity(0, MASK_SIZE, mask) != 0))
        die("sched_getaffinity");
    return mask;
}

size_t allowed_cpu_count(void)
{
    return (size_t)CPU_COUNT_S(MASK_SIZE, first_allowed());
}

/* A CPU that has gone offline is passed over. */
void pin_to(size_t nth)
{
    size_t cpu = 0;
    for (nth %= allowed_cpu_count(); !CPU_ISSET_S(cpu, MASK_SIZE, first_allowed()) || nth-- > 0;)
        cpu++;
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    cpu_set_t *mask = calloc(1, size);
    if (!mask)
        die("calloc");
    CPU_SET_S(cpu, size, mask);
    sched_setaffinity(0, size, mask);
    free(mask);
}
