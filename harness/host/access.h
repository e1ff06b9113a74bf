/* What measuring needs of the host: privilege, kernel features, descriptors, and sole use. */
#pragma once

#include "base/pool.h"

#include <sys/types.h>

bool access_check_privilege(struct error *err);
bool access_check_btf(struct error *err);
/* Lets this process open as many descriptors as it may. */
void access_raise_limit(void);
/* Both checks; then raises the soft descriptor limit, since each CPU takes several. */
bool access_prepare(struct error *err);
/* Puts the descriptor limit back as it was, for a workload. */
void access_restore_limit(void);
/* Whether the running kernel's BTF has this name, of a BTF_KIND_. */
bool kernel_has(const char *name, uint32_t btf_kind);
/* Whether its tracing programs cannot call bpf_perf_event_read_value. It takes privilege. */
bool kernel_lacks_read_value(void);
/* Whether its tracing programs can keep storage for each task. It takes privilege. */
bool kernel_has_task_storage(void);
bool kernel_has_ring_buffers(void);
bool kernel_has_task_iterators(void);
bool kernel_has_member(const char *structure, const char *member);
bool kernel_has_tracepoint(const char *name);

/*
 * Takes the machine for this harness until `pool` or the process dies. While another holds it,
 * tells `waiting` once who that is (0 if in another PID namespace) and waits.
 */
bool access_take_machine(struct pool *pool, void (*waiting)(pid_t holder), struct error *err);
