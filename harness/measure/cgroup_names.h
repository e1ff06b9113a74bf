/* Names the cgroups of a round's workload while they exist. */
#pragma once

#include "analysis/charge_log.h"
#include "measure/session.h"

/* `*seen` counts those of the log that have been looked for. With none new, it is quick. */
void cgroup_names_update(const struct session *session, const struct workloads *workloads,
                         struct charge_log *log, size_t *seen);
/* The cgroup that holds all the workload, from which those names start. 0 if there is none. */
uint64_t cgroup_names_top_id(const struct session *session, const struct workloads *workloads);
