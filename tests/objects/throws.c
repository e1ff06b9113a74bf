/* It reads the clock, and throws from a subprogram, which Linux has allowed since 6.7. */
#include "steps.h"

SETTING THROWS = 1;

void bpf_throw(__u64 cookie) __ksym;

/* The verifier cannot see into a global function, so it keeps what follows the call. */
__attribute__((noinline)) int may_throw(void)
{
    if (THROWS && bpf_ktime_get_ns())
        bpf_throw(0);
    return 0;
}

SEC("tp_btf/sched_switch")
int on_switch(void *ctx)
{
    may_throw();
    bpf_get_prandom_u32();
    return 0;
}
