/* Names the cgroups of a round's workload while they exist. */
#pragma once

#include "analysis/charge_log.h"
#include "measure/session.h"

/* `*seen` counts those of the log that have been looked for. With none new, it is quick. */
void cgroup_names_update(const struct session *session, const struct workloads *workloads,
                         struct charge_log *log, size_t *seen);
