/* Processes that wake each other through pipes: the fastest switching there is. */
#include "load.h"

#include <unistd.h>

#define RING_LIMIT 64

_Noreturn static void relay(int from, int to, uint64_t work_ns)
{
    _Atomic uint64_t *done = progress_lane();
    for (char token = 0; read(from, &token, 1) == 1; ++*done) {
        burn(work_ns);
        if (write(to, &token, 1) != 1)
            break;
    }
    _exit(0);
}

/* Each process wakes the next, and the last the first. */
static void start_ring(const char *name, const uint64_t *work_ns, size_t count, bool pinned,
                       size_t cpu)
{
    int pipes[RING_LIMIT][2];
    for (size_t i = 0; i < count; i++)
        if (pipe(pipes[i]) != 0 || (i == 0 && write(pipes[i][1], "", 1) != 1))
            die("pipe");
    for (size_t i = 0; i < count; i++) {
        if (!in_worker(name))
            continue;
        if (pinned)
            pin_to(cpu);
        relay(pipes[i][0], pipes[(i + 1) % count][1], work_ns[i]);
    }
    for (size_t i = 0; i < count; i++) {
        close(pipes[i][0]);
        close(pipes[i][1]);
    }
}

int mode_pingpong(char **arguments)
{
    uint64_t work_ns = argument(arguments, 2, 0) * MICROSECOND_NS;
    for (uint64_t pair = 0; pair < argument(arguments, 0, 1); pair++)
        start_ring("pingpong", (uint64_t[]){work_ns, work_ns}, 2, argument(arguments, 1, 0), pair);
    return await_workers();
}

int mode_ring(char **arguments)
{
    uint64_t work_ns[RING_LIMIT];
    int count = 0;
    for (; count < RING_LIMIT && arguments[count]; count++)
        work_ns[count] = argument(arguments, count, 0) * MICROSECOND_NS;
    start_ring("ring", work_ns, (size_t)count, false, 0);
    return await_workers();
}
