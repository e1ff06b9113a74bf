#include "bytecode/helpers.h"

static const struct helper helpers[] = {
    [BPF_FUNC_map_lookup_elem] = {SIGN_NULL},
    [BPF_FUNC_map_lookup_percpu_elem] = {SIGN_NULL},
    [BPF_FUNC_task_storage_get] = {SIGN_NULL},
    [BPF_FUNC_ringbuf_reserve] = {SIGN_NULL, .stores = true},

    [BPF_FUNC_map_update_elem] = {SIGN_NONZERO, .stores = true},
    [BPF_FUNC_map_push_elem] = {SIGN_NONZERO, .stores = true},
    [BPF_FUNC_perf_event_output] = {SIGN_NONZERO, .stores = true, .may_wake = true},
    [BPF_FUNC_ringbuf_output] = {SIGN_NONZERO, .stores = true, .wake_flags = BPF_REG_4},
    [BPF_FUNC_ringbuf_reserve_dynptr] = {SIGN_NONZERO, .stores = true},
    [BPF_FUNC_ringbuf_submit_dynptr] = {.wake_flags = BPF_REG_2},
    [BPF_FUNC_ringbuf_discard_dynptr] = {.wake_flags = BPF_REG_2},
    [BPF_FUNC_ringbuf_submit] = {.wake_flags = BPF_REG_2},
    [BPF_FUNC_ringbuf_discard] = {.wake_flags = BPF_REG_2},

    [BPF_FUNC_map_delete_elem] = {SIGN_NONZERO},
    [BPF_FUNC_map_pop_elem] = {SIGN_NONZERO},
    [BPF_FUNC_map_peek_elem] = {SIGN_NONZERO},
    [BPF_FUNC_task_storage_delete] = {SIGN_NONZERO},
    [BPF_FUNC_perf_event_read_value] = {SIGN_NONZERO},
    [BPF_FUNC_get_current_comm] = {SIGN_NONZERO},
    [BPF_FUNC_probe_read] = {SIGN_NONZERO},
    [BPF_FUNC_probe_read_kernel] = {SIGN_NONZERO},
    [BPF_FUNC_probe_read_user] = {SIGN_NONZERO},
    [BPF_FUNC_timer_init] = {SIGN_NONZERO},
    [BPF_FUNC_timer_set_callback] = {SIGN_NONZERO},
    [BPF_FUNC_timer_start] = {SIGN_NONZERO},

    [BPF_FUNC_perf_event_read] = {SIGN_NEGATIVE},
    [BPF_FUNC_probe_read_str] = {SIGN_NEGATIVE},
    [BPF_FUNC_probe_read_kernel_str] = {SIGN_NEGATIVE},
    [BPF_FUNC_probe_read_user_str] = {SIGN_NEGATIVE},
    [BPF_FUNC_get_stackid] = {SIGN_NEGATIVE},
    [BPF_FUNC_get_stack] = {SIGN_NEGATIVE},
};

struct helper helper_called_by(const struct bpf_insn *insn)
{
    bool calls_helper = insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == 0;
    if (!calls_helper || (size_t)insn->imm >= COUNT_OF(helpers))
        return (struct helper){0};
    return helpers[insn->imm];
}

const char *helper_name(struct pool *pool, int32_t number)
{
#define NAMED(name) [BPF_FUNC_##name] = "bpf_" #name
    static const char *const names[] = {__BPF_FUNC_MAPPER(NAMED)};
    return (size_t)number < COUNT_OF(names) ? names[number]
                                            : pool_printf(pool, "helper %d", number);
}
