#include "bytecode/weights.h"

#include "bytecode/flow.h"

#define PLAIN_INSTRUCTION 0.25
#define DIVISION 4
#define ATOMIC 6
/* A helper that is not listed, and any kfunc. */
#define OTHER_CALL 50

static const struct map_weights {
    enum bpf_map_type type;
    double lookup;
    double update;
    double delete;
} map_weights[] = {
    /* The first stands for any type that is not listed. */
    {BPF_MAP_TYPE_HASH, 15, 90, 70},      {BPF_MAP_TYPE_PERCPU_HASH, 15, 70, 70},
    {BPF_MAP_TYPE_LRU_HASH, 15, 140, 70}, {BPF_MAP_TYPE_LRU_PERCPU_HASH, 15, 140, 70},
    {BPF_MAP_TYPE_ARRAY, 1, 35, 35},      {BPF_MAP_TYPE_PERCPU_ARRAY, 1, 35, 35},
};

static const double call_weights[] = {
    [BPF_FUNC_get_smp_processor_id] = 1,
    [BPF_FUNC_get_current_task] = 1,
    [BPF_FUNC_get_current_task_btf] = 1,
    [BPF_FUNC_get_current_pid_tgid] = 7,
    [BPF_FUNC_task_storage_get] = 10,
    [BPF_FUNC_tail_call] = 10,
    [BPF_FUNC_loop] = 10,
    [BPF_FUNC_get_prandom_u32] = 15,
    [BPF_FUNC_get_current_cgroup_id] = 20,
    [BPF_FUNC_get_current_uid_gid] = 25,
    [BPF_FUNC_ktime_get_ns] = 25,
    [BPF_FUNC_ktime_get_boot_ns] = 25,
    [BPF_FUNC_probe_read] = 25,
    [BPF_FUNC_probe_read_kernel] = 25,
    [BPF_FUNC_probe_read_kernel_str] = 25,
    [BPF_FUNC_ringbuf_submit] = 15,
    [BPF_FUNC_ringbuf_discard] = 15,
    [BPF_FUNC_ringbuf_reserve] = 30,
    [BPF_FUNC_ringbuf_output] = 45,
    [BPF_FUNC_get_current_comm] = 50,
    [BPF_FUNC_perf_event_read] = 130,
    [BPF_FUNC_perf_event_read_value] = 130,
    [BPF_FUNC_perf_event_output] = 130,
    [BPF_FUNC_get_stackid] = 1100,
    [BPF_FUNC_get_stack] = 1100,
    [BPF_FUNC_trace_printk] = 1100,
    [BPF_FUNC_trace_vprintk] = 1100,
};

static const struct map_weights *weights_of_map(enum bpf_map_type type)
{
    for (size_t i = 0; i < COUNT_OF(map_weights); i++)
        if (map_weights[i].type == type)
            return &map_weights[i];
    return map_weights;
}

static double weight_of_helper(int helper, enum bpf_map_type map_type)
{
    if (helper == BPF_FUNC_map_lookup_elem)
        return weights_of_map(map_type)->lookup;
    if (helper == BPF_FUNC_map_update_elem)
        return weights_of_map(map_type)->update;
    if (helper == BPF_FUNC_map_delete_elem)
        return weights_of_map(map_type)->delete;

    bool is_listed = (size_t)helper < COUNT_OF(call_weights) && call_weights[helper] > 0;
    return is_listed ? call_weights[helper] : OTHER_CALL;
}

double weight_of(const struct bpf_insn *insn, enum bpf_map_type map_type)
{
    if (insn_calls_kernel(insn))
        return insn->src_reg ? OTHER_CALL : weight_of_helper(insn->imm, map_type);
    if (insn_is_atomic(insn))
        return ATOMIC;

    bool computes = BPF_CLASS(insn->code) == BPF_ALU || BPF_CLASS(insn->code) == BPF_ALU64;
    if (computes && (BPF_OP(insn->code) == BPF_DIV || BPF_OP(insn->code) == BPF_MOD))
        return DIVISION;
    return PLAIN_INSTRUCTION;
}
