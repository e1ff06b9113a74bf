#include "host/failures.h"

#include <bpf/bpf.h>
#include <string.h>

void failures_add(struct bpf_object *object, struct pool *pool, failure_list *failures)
{
    static const char *const operations[OPERATION_COUNT] = {
        "map update", "map delete", "counter read", "task storage", "ring buffer output"};
    const struct bpf_map *map = bpf_object__find_map_by_name(object, "sm_failures");
    for (__u32 operation = 0; map && operation < OPERATION_COUNT; operation++) {
        struct failure_counts counts = {0};
        bpf_map_lookup_elem(bpf_map__fd(map), &operation, &counts);
        for (int code = 0; code < ERRNO_LIMIT; code++) {
            const char *cause = code ? strerrorname_np(code) : "NULL";
            result_count_failure(pool, failures, operations[operation], cause ? cause : "other",
                                 (double)counts.by_errno[code]);
        }
    }
}
