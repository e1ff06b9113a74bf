/* Reads the counts that bpf/failures.h keeps. */
#pragma once

#include "result/result.h"

#include <bpf/libbpf.h>

/* Adds nothing for an object that keeps none. */
void failures_add(struct bpf_object *object, struct pool *pool, failure_list *failures);
