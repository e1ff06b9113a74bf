#include "base/clock.h"

#include <signal.h>
#include <sys/param.h>
#include <time.h>

static volatile sig_atomic_t stop_requested;

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t clock_cpu_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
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

bool clock_sleep_until(uint64_t deadline_ns, struct error *err)
{
    for (uint64_t now = clock_now_ns(); !stop_requested && now < deadline_ns;
         now = clock_now_ns()) {
        /* Bounded, since a signal can land between the test and the sleep. */
        struct timespec pause = {.tv_nsec = (long)MIN(deadline_ns - now, SECOND_NS / 2)};
        nanosleep(&pause, NULL);
    }
    return !stop_requested || FAIL(err, "interrupted");
}
