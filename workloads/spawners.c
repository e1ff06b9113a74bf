/* Workloads that start other processes. */
#include "load.h"

#include <stdio.h>
#include <unistd.h>

static int fork_in_turn(uint64_t count, uint64_t work_ns)
{
    _Atomic uint64_t *done = progress_lane();
    for (uint64_t i = 0; i < count; i++, ++*done) {
        if (in_worker("short")) {
            burn(work_ns * (1 + i % 4) / 2);
            _exit(0);
        }
        if (await_workers() != 0)
            return 1;
    }
    return 0;
}

int mode_churn(char **arguments)
{
    uint64_t forkers = argument(arguments, 0, 1);
    uint64_t total = argument(arguments, 1, 0);
    for (uint64_t i = 0; i < forkers; i++)
        if (in_worker("forker"))
            return fork_in_turn(total ? (total + i) / forkers : UINT64_MAX,
                                argument(arguments, 2, 400) * MICROSECOND_NS);
    return await_workers();
}

int mode_steps(char **arguments)
{
    char cpus[32];
    uint64_t seconds = argument(arguments, 0, 1);
    snprintf(cpus, sizeof cpus, "%zu", allowed_cpu_count());
    for (int step = 1; arguments[0] && arguments[step]; step++) {
        if (argument(arguments, step, 0) == 0) {
            nap(seconds * 1000000 * MICROSECOND_NS);
        } else if (in_worker("stress-ng")) {
            execlp("stress-ng", "stress-ng", "--quiet", "--cpu", cpus, "--cpu-method", "int64",
                   "--cpu-load", arguments[step], "--cpu-load-slice", "10", "--timeout",
                   arguments[0], (char *)NULL);
            die("stress-ng");
        }
        if (await_workers() != 0)
            return 1;
    }
    return 0;
}
