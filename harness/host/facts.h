/* Describes this host for a result. The host's name is never among the facts. */
#pragma once

#include "result/result.h"

struct host_facts host_facts_read(struct pool *pool);
