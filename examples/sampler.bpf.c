/*
 * A sampler to start your own from: each CPU times one slice, and then skips SKIP of them.
 * examples/sampler.yaml says where its totals are.
 *
 *     clang -g -O2 -target bpf -mcpu=v2 -I/usr/include/$(gcc -print-multiarch) \
 *         -c sampler.bpf.c -o sampler.o
 */
#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_helpers.h>

const volatile __u32 SKIP = 0;

struct turn {
    __u64 began_ns; /* of the slice that is being timed; else 0 */
    __u32 skipped;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, struct turn);
    __uint(max_entries, 1);
} turns SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, __u64);
    __uint(max_entries, 32768);
} time_ns SEC(".maps");

static void bill(__u32 pid, __u64 slice_ns)
{
    __u64 *total = bpf_map_lookup_elem(&time_ns, &pid);
    if (total)
        __sync_fetch_and_add(total, slice_ns);
    else
        bpf_map_update_elem(&time_ns, &pid, &slice_ns, BPF_NOEXIST);
}

SEC("tp_btf/sched_switch")
int on_switch(void *ctx)
{
    struct turn *turn = bpf_map_lookup_elem(&turns, &(__u32){0});
    if (!turn)
        return 0;

    /* The task that is leaving is still the current one. */
    __u32 pid = turn->began_ns ? bpf_get_current_pid_tgid() >> 32 : 0;
    if (pid)
        bill(pid, bpf_ktime_get_ns() - turn->began_ns);

    turn->skipped = turn->skipped < SKIP ? turn->skipped + 1 : 0;
    turn->began_ns = turn->skipped ? 0 : bpf_ktime_get_ns();
    return 0;
}

char program_license[] SEC("license") = "Dual MIT/GPL";
