/* Paths in sysfs. SWITCHMARK_SYSFS supplies another tree for the energy and frequency sources. */
#pragma once

#include "base/pool.h"

#define SYSFS_OVERRIDE "SWITCHMARK_SYSFS"

const char *sysfs_path(struct pool *pool, const char *relative);
/* The id of the classic sched_switch tracepoint, or -1. Mounts nothing that others can see. */
int tracefs_switch_id(void);
