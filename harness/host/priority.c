#include "host/priority.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

#define HIGHEST_NICE (-20)

void priority_raise(void)
{
    setpriority(PRIO_PROCESS, 0, HIGHEST_NICE);
}

void priority_raise_session(void)
{
    SCOPED_POOL(pool);
    priority_raise();
    dprintf(pool_fd(pool, open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC)), "%d", HIGHEST_NICE);
}

static void restore(void *nice)
{
    setpriority(PRIO_PROCESS, 0, *(int *)nice);
}

void priority_raise_for(struct pool *pool)
{
    int *nice = NEW(pool, int);
    *nice = getpriority(PRIO_PROCESS, 0);
    priority_raise();
    pool_defer(pool, restore, nice);
}
