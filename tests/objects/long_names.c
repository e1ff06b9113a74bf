/* Two programs whose names are the same in the 15 characters that the kernel keeps. */
#include "steps.h"

DEFINE_MAP(filler, ARRAY, __u32, __u64, 131072);

SEC("raw_tp/sched_switch")
int count_every_switch_old(void *ctx)
{
    spend(20);
    return array_entry(&filler, 0) != NULL;
}

SEC("tp_btf/sched_wakeup")
int count_every_switch_and_more(void *ctx)
{
    return 0;
}
