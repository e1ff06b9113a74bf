/*
 * Times the common helpers, each in a tight loop. The harness runs every program here itself, and
 * each returns the nanoseconds that its loop took.
 */
#include "counters.h"
#include "prices_abi.h"

DEFINE_MAP(sm_hash, HASH, __u32, __u64, 1024);
DEFINE_MAP(sm_lru_hash, LRU_HASH, __u32, __u64, 32768);
DEFINE_MAP(sm_array, ARRAY, __u32, __u64, 1);
DEFINE_MAP(sm_percpu_array, PERCPU_ARRAY, __u32, __u64, 1);
DEFINE_MAP(sm_percpu_hash, PERCPU_HASH, __u32, __u64, 1024);

/* It has room for all the records of all the runs. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 18);
} sm_ring SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(max_entries, 16);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, 127 * sizeof(__u64));
} sm_stacks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u64);
} sm_storage SEC(".maps");

#define PRICE(name, statement)                                                                     \
    SEC("raw_tp")                                                                                  \
    int name(void *ctx)                                                                            \
    {                                                                                              \
        __attribute__((unused)) __u32 key = 0;                                                     \
        __attribute__((unused)) __u64 value[3] = {};                                               \
        __u64 began_ns = bpf_ktime_get_ns();                                                       \
        _Pragma("unroll") for (int i = 0; i < PRICE_REPEATS; i++) statement;                       \
        return (int)(bpf_ktime_get_ns() - began_ns);                                               \
    }

#define UPDATE(map) bpf_map_update_elem(&(map), &key, value, BPF_ANY)
/* Updates come first, so that the lookups find something. */
#define PRICE_MAP(kind)                                                                            \
    PRICE(update_##kind, UPDATE(sm_##kind))                                                        \
    PRICE(lookup_##kind, bpf_map_lookup_elem(&sm_##kind, &key))
#define PRICE_DELETE(kind)                                                                         \
    PRICE(delete_##kind, (UPDATE(sm_##kind), bpf_map_delete_elem(&sm_##kind, &key)))

static __always_inline void plain_instruction(__u64 *value)
{
    __asm__ volatile("%0 ^= 1" : "+r"(*value));
}

PRICE(nothing, (void)0)
PRICE(instruction, plain_instruction(value))
PRICE(clock, bpf_ktime_get_ns())
PRICE(boot_clock, bpf_ktime_get_boot_ns())
PRICE(cpu, bpf_get_smp_processor_id())
PRICE(ids, bpf_get_current_pid_tgid())
PRICE(user_ids, bpf_get_current_uid_gid())
PRICE(task, bpf_get_current_task())
PRICE(typed_task, bpf_get_current_task_btf())
PRICE(cgroup, bpf_get_current_cgroup_id())
PRICE(name, bpf_get_current_comm(value, COMM_SIZE))
PRICE(random, bpf_get_prandom_u32())
PRICE(read, bpf_probe_read_kernel(value, sizeof *value, &key))
PRICE(read_text, bpf_probe_read_kernel_str(value, COMM_SIZE, &key))
PRICE(stack, bpf_get_stackid(ctx, &sm_stacks, 0))
PRICE(ring, bpf_ringbuf_output(&sm_ring, value, sizeof *value, BPF_RB_NO_WAKEUP))
PRICE(storage, bpf_task_storage_get(&sm_storage, bpf_get_current_task_btf(), NULL,
                                    BPF_LOCAL_STORAGE_GET_F_CREATE))
PRICE(counter0, read_event(0, value))
PRICE(counter1, read_event(1, value))
PRICE(counter2, read_event(2, value))
PRICE_MAP(hash)
PRICE_MAP(lru_hash)
PRICE_MAP(array)
PRICE_MAP(percpu_array)
PRICE_MAP(percpu_hash)
PRICE_DELETE(hash)
PRICE_DELETE(lru_hash)
