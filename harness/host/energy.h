/* The energy of the CPU packages, from RAPL by way of powercap. */
#pragma once

#include "base/pool.h"

struct energy_meter;

/* NULL where no package counter is readable. */
struct energy_meter *energy_meter_open(struct pool *pool);
/* Joules since it was opened. Call it more often than a counter wraps, which takes minutes. */
double energy_meter_joules(struct energy_meter *meter);
