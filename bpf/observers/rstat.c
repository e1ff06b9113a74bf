/* Counts and times the lock and the flush that reading a cgroup's statistics takes. */
#include "failures.h"
#include "observers/observer_abi.h"

#define SPANS_AT_ONCE 16384

DEFINE_MAP(sm_counts, PERCPU_ARRAY, __u32, struct rstat_counts, 1);
/* Keyed by task, since one can be preempted and moved while it waits or flushes. */
DEFINE_MAP(sm_spans, HASH, __u64, __u64, SPANS_AT_ONCE);

/* A task's address is aligned, which leaves room for the span. */
static __always_inline __u64 key_of(enum rstat_span span)
{
    return bpf_get_current_task() + span;
}

static __always_inline void begin(enum rstat_span span)
{
    __u64 key = key_of(span);
    __u64 now_ns = bpf_ktime_get_ns();
    succeeded(OPERATION_MAP_UPDATE, bpf_map_update_elem(&sm_spans, &key, &now_ns, BPF_ANY));
}

/* Returns the span's length, or 0 if its start was not seen. */
static __always_inline __u64 end(struct rstat_counts *counts, enum rstat_span span)
{
    __u64 now_ns = bpf_ktime_get_ns();
    __u64 key = key_of(span);
    __u64 *began_ns = bpf_map_lookup_elem(&sm_spans, &key);
    if (!began_ns) {
        counts->spans[span].without_start++;
        return 0;
    }
    __u64 length_ns = now_ns - *began_ns;
    __u64 bucket = log2_bucket(length_ns);
    succeeded(OPERATION_MAP_DELETE, bpf_map_delete_elem(&sm_spans, &key));
    counts->spans[span].total_ns += length_ns;
    __asm__ volatile("" : "+r"(bucket));
    counts->spans[span].log2_counts[bucket & (LOG2_BUCKETS - 1)]++;
    return length_ns;
}

/* Takes a cgroup or a css. */
static __always_inline __u64 level_of(__u64 address)
{
    struct cgroup_subsys_state *css = (struct cgroup_subsys_state *)address;
    __u64 level = (__u32)BPF_CORE_READ(css, cgroup, level);
    level = level < RSTAT_LEVELS ? level : RSTAT_LEVELS - 1;
    __asm__ volatile("" : "+r"(level));
    return level & (RSTAT_LEVELS - 1);
}

SEC("raw_tp/cgroup_rstat_lock_contended")
int sm_rstat_wait(void *ctx)
{
    begin(SPAN_WAIT);
    return 0;
}

SEC("raw_tp/cgroup_rstat_locked")
int BPF_PROG(sm_rstat_lock, __u64 cgroup, int cpu, bool contended)
{
    struct rstat_counts *counts = array_entry(&sm_counts, 0);
    if (!counts)
        return 0;
    __u64 level = level_of(cgroup);
    counts->levels[level].locks++;
    if (contended) {
        counts->levels[level].contended++;
        end(counts, SPAN_WAIT);
    }
    begin(SPAN_HOLD);
    return 0;
}

SEC("raw_tp/cgroup_rstat_unlock")
int BPF_PROG(sm_rstat_unlock, __u64 cgroup, int cpu)
{
    struct rstat_counts *counts = array_entry(&sm_counts, 0);
    if (!counts)
        return 0;
    end(counts, SPAN_HOLD);
    if (cpu >= 0)
        counts->levels[level_of(cgroup)].with_cpu++;
    return 0;
}

/* The harness chooses the function, whose name differs between kernels. */
SEC("fentry")
int sm_rstat_flush(void *ctx)
{
    begin(SPAN_FLUSH);
    return 0;
}

SEC("fexit")
int BPF_PROG(sm_rstat_done, __u64 cgroup_or_css)
{
    struct rstat_counts *counts = array_entry(&sm_counts, 0);
    __u64 length_ns = counts ? end(counts, SPAN_FLUSH) : 0;
    if (length_ns) {
        __u64 level = level_of(cgroup_or_css);
        counts->levels[level].flushes++;
        counts->levels[level].flush_ns += length_ns;
    }
    return 0;
}
