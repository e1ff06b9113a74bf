/* A program that calls kernel functions, which Linux has had since 6.2, beside one that does not.
 */
#include "steps.h"

struct task_struct *bpf_task_from_pid(__s32 pid) __ksym __weak;
void bpf_task_release(struct task_struct *task) __ksym __weak;

SEC("raw_tp/sched_switch")
int plain(void *ctx)
{
    return 0;
}

SEC("tp_btf/sched_wakeup")
int with_kfuncs(void *ctx)
{
    struct task_struct *task = bpf_task_from_pid((__s32)bpf_get_current_pid_tgid());
    if (task)
        bpf_task_release(task);
    return 0;
}
