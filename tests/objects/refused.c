/* Uses a lookup's result unchecked, which the verifier refuses. */
#include "kernel.h"

DEFINE_MAP(counts, HASH, __u32, __u64, 1);

SEC("tp_btf/sched_switch")
int careless(void *ctx)
{
    ++*(__u64 *)array_entry(&counts, 0);
    return 0;
}
