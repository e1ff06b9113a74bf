/* switchmark-load: small programs with known behaviour. This is what its modes share. */
#pragma once

#include "keeper/progress_page.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MICROSECOND_NS UINT64_C(1000)

/* Prints the step and errno, and exits. */
_Noreturn void die(const char *step);
/* Argument `position` as a whole number, or `otherwise` if there are not that many. */
uint64_t argument(char **arguments, int position, uint64_t otherwise);
uint64_t now_ns(void);
uint64_t thread_cpu_ns(void);
/* Uses that much of this thread's CPU time. */
void burn(uint64_t cpu_ns);
void nap(uint64_t duration_ns);
/* Takes one minor fault for each page. */
void touch_pages(size_t count);
/* A counter of this worker's progress; a private one if the harness shares none. */
_Atomic uint64_t *progress_lane(void);
/* Forks a worker with this name, which dies with its parent. True in the worker. */
bool in_worker(const char *name);
/* Runs `work` in `count` threads, this one among them. */
void in_threads(uint64_t count, void *(*work)(void *), void *context);
/* Waits for the workers, and fails if one does. */
int await_workers(void);
size_t allowed_cpu_count(void);
/* Holds this thread to the nth of the CPUs that the process was first allowed. */
void pin_to(size_t nth);

/* Each takes the arguments after its name, up to a NULL. */
int mode_pingpong(char **arguments);
int mode_ring(char **arguments);
int mode_laps(char **arguments);
int mode_hog(char **arguments);
int mode_duty(char **arguments);
int mode_threads(char **arguments);
int mode_migrate(char **arguments);
int mode_faults(char **arguments);
int mode_bursts(char **arguments);
int mode_random(char **arguments);
int mode_churn(char **arguments);
int mode_assorted(char **arguments);
int mode_loop(char **arguments);
int mode_tree(char **arguments);
int mode_steps(char **arguments);
int mode_cgroup_poll(char **arguments);
