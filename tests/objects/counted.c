/* Programs whose work can be counted on paper. Choose one with program=. */
#include "steps.h"

SETTING EXTRA_CALLS = 0;
SETTING ERROR_STEPS = 0;
SETTING TRACING = 0;

DEFINE_MAP(table, ARRAY, __u32, __u64, 8);
DEFINE_MAP(tally, HASH, __u32, __u64, 8);

/* 1 + 3 x 3 + 2 instructions, of which 3 are calls. */
SEC("raw_tp/sched_switch")
__attribute__((naked)) int by_hand(void)
{
    __asm__ volatile("r6 = 0\n"
                     "1: call 5\n" /* bpf_ktime_get_ns */
                     "r6 += 1\n"
                     "if r6 < 3 goto 1b\n"
                     "r0 = 0\n"
                     "exit\n");
}

static __attribute__((noinline)) int add_to_tally(__u32 key, __u64 amount)
{
    __u64 *old = bpf_map_lookup_elem(&tally, &key);
    __u64 sum = (old ? *old : 0) + amount;
    return (int)bpf_map_update_elem(&tally, &key, &sum, BPF_ANY);
}

static long add_to_table(__u32 index, void *amount)
{
    __u64 *entry = bpf_map_lookup_elem(&table, &index);
    if (entry)
        *entry = *entry * 3 + *(__u64 *)amount;
    return 0;
}

/* 2 lookups and 2 updates of tally, 1 bpf_loop, and 5 lookups of table. */
SEC("raw_tp/sched_switch")
int nested(struct bpf_raw_tracepoint_args *ctx)
{
    __u64 amount = ctx->args[0];
    if (TRACING)
        bpf_get_current_pid_tgid();
    if (add_to_tally(amount & 3, amount) != 0)
        spend(ERROR_STEPS);
    add_to_tally(7, 1);
    bpf_loop(5, add_to_table, &amount, 0);
    if (EXTRA_CALLS)
        bpf_get_prandom_u32(); /* <b>&amp; *not* | `markup`, 100%: "text" </b> */
    return 0;
}
