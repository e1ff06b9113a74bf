/* Clocks, and sleeps that a request to stop cuts short. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define MICROSECOND_NS UINT64_C(1000)
#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)

uint64_t clock_now_ns(void);
/* CPU time of the calling thread, in the kernel too. */
uint64_t clock_cpu_ns(void);

/* From now on SIGINT, SIGTERM and SIGHUP are requests to stop. */
void interrupt_catch(void);
bool interrupt_requested(void);
/* Fails once a stop has been requested. */
bool clock_sleep_until(uint64_t deadline_ns, struct error *err);
