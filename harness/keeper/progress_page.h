/*
 * How a workload with "progress: true" counts its work. It maps the descriptor named in
 * PROGRESS_FD_VARIABLE; each worker takes the lane `lanes_taken++ % PROGRESS_LANES` and adds to it.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define PROGRESS_FD_VARIABLE "SWITCHMARK_PROGRESS_FD"
/* The folder of the workload's own cgroup, where it has one. It may make others beneath. */
#define CGROUP_VARIABLE "SWITCHMARK_CGROUP"
#define PROGRESS_LANES 1024

struct progress_lane {
    _Alignas(64) _Atomic uint64_t done;
};

struct progress_page {
    _Atomic uint64_t lanes_taken;
    struct progress_lane lanes[PROGRESS_LANES];
};
