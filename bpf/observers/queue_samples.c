/* Unclaimed idle, sampled: each CPU's timer reports the length of its own run queue. */
#include "failures.h"
#include "observers/observer_abi.h"
#include "observers/run_queue.h"

DEFINE_RING(sm_samples);

SEC("perf_event")
int sm_queue_sample(void *ctx)
{
    struct rq *queue = queue_of((struct task_struct *)bpf_get_current_task());
    /* Under PREEMPT_RT, the interrupt that takes the sample may just have woken a thread for
     * timers. */
    bool is_idle = bpf_get_current_pid_tgid() == 0;
    struct queue_sample sample = {bpf_ktime_get_ns(), BPF_CORE_READ(queue, nr_switches),
                                  bpf_get_smp_processor_id(), is_idle ? 0 : queue_length(queue)};
    send_record(&sm_samples, &sample, sizeof sample);
    return 0;
}
