/* Has a program, but not on sched_switch. */
#include "kernel.h"

SEC("tp_btf/sched_wakeup")
int on_wakeup(void *ctx)
{
    return 0;
}
