/* Describes this host for a result. The host's name is never among the facts. */
#pragma once

#include "result/result.h"

struct host_facts host_facts_read(struct pool *pool);
/* For CPUs that cannot be asked, from the files beneath `sysfs`. "unknown" if they give no sign. */
const char *host_virtualisation_by_firmware(const char *sysfs);
