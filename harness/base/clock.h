/* Clocks, and sleeps that a request to stop cuts short. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <time.h>

#define MICROSECOND_NS UINT64_C(1000)
#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)

uint64_t clock_read_ns(clockid_t clock);
uint64_t clock_now_ns(void);
/* CPU time of the calling thread, in the kernel too. */
uint64_t clock_cpu_ns(void);

/* From now on SIGINT, SIGTERM and SIGHUP are requests to stop. */
void interrupt_catch(void);
bool interrupt_requested(void);
/* From now on every wait fails at this moment, with err->code ETIME. UINT64_MAX lifts the limit. */
void clock_limit_waits(uint64_t limit_ns);
/* Fails if a stop has been requested, or the limit has passed. Else says how long to pause. */
bool clock_next_pause(uint64_t deadline_ns, struct timespec *pause, struct error *err);
/* Fails likewise. */
bool clock_sleep_until(uint64_t deadline_ns, struct error *err);
