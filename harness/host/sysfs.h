/* Paths in sysfs. SWITCHMARK_SYSFS supplies another tree for the energy and frequency sources. */
#pragma once

#include "base/pool.h"

#define SYSFS_OVERRIDE "SWITCHMARK_SYSFS"

const char *sysfs_path(struct pool *pool, const char *relative);
