/* Programs that send a record to their loader on every switch. Choose one with program=. */
#include "steps.h"

SETTING RECORDS = 1;
SETTING FLAGS = BPF_RB_NO_WAKEUP;

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} events SEC(".maps");

SEC("tp_btf/sched_switch")
int to_ring(void *ctx)
{
    __u64 id = bpf_get_current_pid_tgid();
    for (__u32 record = 0; record < RECORDS; record++)
        bpf_ringbuf_output(&ring, &id, sizeof id, FLAGS);
    return 0;
}

SEC("tp_btf/sched_switch")
int to_perf_buffer(void *ctx)
{
    __u64 id = bpf_get_current_pid_tgid();
    bpf_perf_event_output(ctx, &events, BPF_F_CURRENT_CPU, &id, sizeof id);
    return 0;
}
