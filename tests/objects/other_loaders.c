/* What loaders other than libbpf's take: buffers that name their record, and a profiler's program.
 */
#include "kernel.h"

struct note {
    __u64 when_ns;
    __u64 who;
};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 20);
    __type(value, struct note);
} ring SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(value, struct note);
} events SEC(".maps");

SEC("perf_event")
int on_sample(void *ctx)
{
    struct note note = {bpf_ktime_get_ns(), bpf_get_current_pid_tgid()};
    bpf_ringbuf_output(&ring, &note, sizeof note, 0);
    bpf_perf_event_output(ctx, &events, BPF_F_CURRENT_CPU, &note, sizeof note);
    return 0;
}
