/* A program for each thing that can become of one. Each has a setting that makes it dearer. */
#include "steps.h"

SETTING SWITCH_STEPS = 1;
SETTING WAKEUP_STEPS = 1;
SETTING SOFTIRQ_STEPS = 1;
SETTING RARE_STEPS = 1;
SETTING PACKET_STEPS = 1;
SETTING MISSING_STEPS = 1;

bool armed = false;

static __attribute__((noinline)) int after_wakeup(void)
{
    if (armed)
        spend(SWITCH_STEPS);
    return 0;
}

SEC("raw_tp/sched_switch")
int on_switch_twin(void *ctx)
{
    return after_wakeup();
}

SEC("tp_btf/sched_switch")
int on_switch(void *ctx)
{
    return after_wakeup();
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(void *ctx)
{
    armed = true;
    spend(WAKEUP_STEPS);
    return 0;
}

SEC("tp_btf/softirq_entry")
int on_softirq(void *ctx)
{
    spend(SOFTIRQ_STEPS);
    return 0;
}

/* Its section names no category, as one of Kepler's does not. */
SEC("tp/sched_process_fork")
int on_fork(void *ctx)
{
    return 0;
}

/* Static, which Go's loader accepts and libbpf does not. */
SEC("tracepoint/raw_syscalls/sys_enter")
static int on_syscall(void *ctx)
{
    return 0;
}

/* Only taking a CPU offline calls it. */
SEC("raw_tp/cpuhp_enter")
int on_rare(void *ctx)
{
    spend(RARE_STEPS);
    return 0;
}

SEC("xdp")
int on_packet(void *ctx)
{
    spend(PACKET_STEPS);
    return XDP_PASS;
}

SEC("fentry/no_such_function")
int on_missing(void *ctx)
{
    spend(MISSING_STEPS);
    return 0;
}
