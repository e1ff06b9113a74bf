#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>

static volatile sig_atomic_t stop_requested;
static uint64_t wait_limit_ns = UINT64_MAX;

uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

uint64_t clock_cpu_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void request_stop(int number)
{
    stop_requested = number;
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup a hangup stays ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool interrupt_requested(void)
{
    return stop_requested != 0;
}

void clock_limit_waits(uint64_t limit_ns)
{
    wait_limit_ns = limit_ns;
}

bool clock_next_pause(uint64_t deadline_ns, struct timespec *pause, struct error *err)
{
    uint64_t now_ns = clock_now_ns();
    /* Bounded, since a signal can land between the test and the sleep. */
    uint64_t wake_ns = MIN(MIN(deadline_ns, wait_limit_ns), now_ns + SECOND_NS / 2);
    *pause = (struct timespec){.tv_nsec = (long)(wake_ns - MIN(now_ns, wake_ns))};
    if (!stop_requested && now_ns < wait_limit_ns)
        return true;
    errno = stop_requested ? EINTR : ETIME;
    return FAIL(err, stop_requested ? "interrupted" : "the time limit has passed");
}

bool clock_sleep_until(uint64_t deadline_ns, struct error *err)
{
    struct timespec pause;
    while (clock_next_pause(deadline_ns, &pause, err)) {
        if (!pause.tv_nsec)
            return true;
        nanosleep(&pause, NULL);
    }
    return false;
}
