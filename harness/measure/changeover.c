#include "measure/changeover.h"

#include "base/text.h"
#include "host/tracepoint.h"
#include "subject/object/roles.h"

#include <bpf/bpf.h>
#include <malloc.h>
#include <string.h>

#define KEPT_BYTES (48 << 20)

/* The kernel patches code and waits for RCU whenever a tracepoint has, or had, under two programs.
 */
static void hold_tracepoint(struct pool *pool, const char *event)
{
    static const struct bpf_insn returns[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                              {.code = BPF_JMP | BPF_EXIT}};
    for (int copy = 0; copy < 2; copy++) {
        int program = pool_fd(pool, bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "sm_placeholder",
                                                  "GPL", returns, COUNT_OF(returns), NULL));
        pool_fd(pool, bpf_raw_tracepoint_open(event, program));
    }
}

void changeover_hasten(struct pool *pool, spec_list variants)
{
    text_list events = {0};
    /* libbpf reads megabytes of the kernel's types for each load; faulting those in takes half its
     * time. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 2);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    EACH(spec, variants) {
        EACH(program, spec->programs) {
            struct error ignored;
            if (roles_attaches(program) && hook_is_raw(program->hook))
                text_list_add_new(pool, &events, program->hook.event);
            /* The same goes for a classic one's last perf event. A disabled one costs next to
             * nothing. */
            if (roles_attaches(program) && program->hook.kind == HOOK_TRACEPOINT)
                tracepoint_open(pool, strchr(program->section, '/') + 1, &ignored);
        }
    }
    EACH(event, events)
        hold_tracepoint(pool, *event);
}
