/* Counts switches, and breaks in each CPU's prev/next chain: switches that no program saw. */
#include "chain_abi.h"
#include "kernel.h"

DEFINE_MAP(sm_chains, PERCPU_ARRAY, __u32, struct chain, 1);

SEC("tp_btf/sched_switch")
int BPF_PROG(sm_chain, bool preempt, struct task_struct *prev, struct task_struct *next)
{
    struct chain *chain = array_entry(&sm_chains, 0);
    if (!chain)
        return 0;
    if (chain->expected && chain->expected != (__u64)prev)
        chain->breaks++;
    chain->expected = (__u64)next;
    chain->switches++;
    return 0;
}
