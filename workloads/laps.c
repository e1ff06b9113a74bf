/*
 * Rings of tasks that pass a token round fast, and rest between laps. A ring's rest is in
 * proportion to what its laps take, so the CPUs go idle about as often on a slow host as on a fast
 * one.
 */
#include "load.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#define TASKS 8
/* The weight of the newest lap in the running mean of their lengths. */
#define NEWEST 0.125

struct ring {
    int pipes[TASKS][2];
    uint64_t work_ns;   /* of each task, on each lap */
    double rest_factor; /* a rest over the CPU time of a lap */
    _Atomic size_t next_place;
};

static void pass_token(const struct ring *ring, size_t place)
{
    burn(ring->work_ns);
    if (write(ring->pipes[(place + 1) % TASKS][1], "", 1) != 1)
        _exit(0);
}

static void await_token(const struct ring *ring, size_t place)
{
    char token = 0;
    if (read(ring->pipes[place][0], &token, 1) != 1)
        _exit(0);
}

/* Its own CPU time stands for that of each task. Rests vary, so that rings do not fall in step. */
_Noreturn static void lead(const struct ring *ring, _Atomic uint64_t *done)
{
    double lap_ns = 0;
    prctl(PR_SET_TIMERSLACK, 1);
    for (uint64_t lap = 0;; lap++) {
        uint64_t began_ns = thread_cpu_ns();
        pass_token(ring, 0);
        await_token(ring, 0);
        ++*done;

        double took_ns = (double)(thread_cpu_ns() - began_ns) * TASKS;
        lap_ns += (lap ? NEWEST : 1) * (took_ns - lap_ns);
        nap((uint64_t)(lap_ns * ring->rest_factor * (0.5 + (double)(now_ns() % 1009) / 1009)));
    }
}

static void *take_place(void *context)
{
    struct ring *ring = context;
    size_t place = ring->next_place++;
    _Atomic uint64_t *done = progress_lane();
    if (place == 0)
        lead(ring, done);
    for (;; ++*done) {
        await_token(ring, place);
        pass_token(ring, place);
    }
}

static void start_ring(struct ring *ring, uint64_t threads, size_t cpu)
{
    for (size_t place = 0; place < TASKS; place++)
        if (pipe(ring->pipes[place]) != 0)
            die("pipe");

    for (size_t place = 0; place < TASKS; place += threads) {
        if (in_worker(threads > 1 ? "threaded" : "laps")) {
            pin_to(cpu);
            ring->next_place = place;
            in_threads(threads, take_place, ring);
        }
    }

    for (size_t place = 0; place < TASKS; place++) {
        close(ring->pipes[place][0]);
        close(ring->pipes[place][1]);
    }
}

/* Each CPU gets as many rings as the next, so there may be a few more than were asked for. */
int mode_laps(char **arguments)
{
    size_t cpus = allowed_cpu_count();
    uint64_t rings_per_cpu = (argument(arguments, 0, 1) + cpus - 1) / cpus;
    uint64_t threads = argument(arguments, 1, 1);
    uint64_t busy_percent = argument(arguments, 2, 50);
    errno = EINVAL;
    if (!threads || TASKS % threads)
        die("THREADS must be 1, 2, 4 or 8");
    if (!busy_percent || busy_percent > 100)
        die("BUSY must be from 1 to 100");

    struct ring ring = {.work_ns = argument(arguments, 3, 0) * MICROSECOND_NS,
                        .rest_factor = (double)rings_per_cpu * 100 / (double)busy_percent - 1};
    for (size_t i = 0; i < rings_per_cpu * cpus; i++)
        start_ring(&ring, threads, i);
    return await_workers();
}
