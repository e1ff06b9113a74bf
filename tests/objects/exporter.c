/*
 * A small counter with the names that Kepler's layout has, at other offsets, and with settings
 * that make it dearer or wrong.
 */
#include "kernel.h"

#define CONFIG static const volatile __attribute__((section(".rodata.config"), used))

CONFIG int SAMPLE_RATE = 0;
CONFIG int HW = 1;
CONFIG int SPIN = 0;            /* useless steps on every call */
CONFIG bool DROP_ODD = false;   /* never bills an odd process id: half the updates */
CONFIG bool ONE_CGROUP = false; /* bills every process to the root cgroup */

struct totals {
    __u64 cache_miss;
    __u32 updates;
    __u64 cpu_instr;
    __u64 cpu_cycles;
    __u64 process_run_time;
    __u64 cgroup_id;
};

DEFINE_MAP(processes, LRU_HASH, __u32, struct totals, 32768);
DEFINE_MAP(seen_ns, LRU_HASH, __u32, __u64, 32768);
/* Too small for any host with a second CPU, unless the loader makes them grow. */
DEFINE_MAP(cpu_cycles_event_reader, PERF_EVENT_ARRAY, int, __u32, 1);
DEFINE_MAP(cpu_instructions_event_reader, PERF_EVENT_ARRAY, int, __u32, 1);
DEFINE_MAP(cache_miss_event_reader, PERF_EVENT_ARRAY, int, __u32, 1);
DEFINE_MAP(cpu_cycles, ARRAY, __u32, __u64, 1);

int countdown = 0;

static __always_inline __u64 first_counter_growth(void)
{
    long count = (long)bpf_perf_event_read(&cpu_cycles_event_reader, BPF_F_CURRENT_CPU);
    __u64 *last = array_entry(&cpu_cycles, bpf_get_smp_processor_id());
    if (!last || count < 0)
        return 0;
    __u64 growth = *last ? count - *last : 0;
    *last = count;
    return growth;
}

/* Whole microseconds since the thread last left a CPU; the remainder is carried over. */
static __always_inline __u64 microseconds_run(struct task_struct *task)
{
    __u32 tid = task->pid;
    __u64 total_ns = task->se.sum_exec_runtime;
    __u64 *last_ns = bpf_map_lookup_elem(&seen_ns, &tid);
    __u64 growth_us = total_ns / 1000 - (last_ns && *last_ns <= total_ns ? *last_ns : 0) / 1000;
    bpf_map_update_elem(&seen_ns, &tid, &total_ns, BPF_ANY);
    /* An old task's first event is not its first slice. */
    return last_ns || bpf_ktime_get_ns() - task->start_time < 1000000000 ? growth_us : 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(exporter_sched_switch_trace, bool preempt, struct task_struct *prev)
{
    __u32 pid = prev->tgid;
    if (SAMPLE_RATE > 0 && countdown-- > 0)
        return 0;
    if (SAMPLE_RATE > 0)
        countdown = SAMPLE_RATE;
    __u64 cycles = HW ? first_counter_growth() : 0;
    if (!pid || (DROP_ODD && pid % 2))
        return 0;
    struct totals *totals = bpf_map_lookup_elem(&processes, &pid);
    struct totals slice = {.cpu_cycles = cycles, .process_run_time = microseconds_run(prev)};
    if (totals) {
        add_atomically(&totals->cpu_cycles, slice.cpu_cycles);
        add_atomically(&totals->process_run_time, slice.process_run_time);
    } else {
        slice.cgroup_id = ONE_CGROUP ? 1 : bpf_get_current_cgroup_id();
        bpf_map_update_elem(&processes, &pid, &slice, BPF_NOEXIST);
    }
    __u64 waste = bpf_ktime_get_ns();
    for (int step = SPIN; step > 0; step--) {
        waste *= waste;
        __asm__ volatile("" : "+r"(waste));
    }
    return 0;
}
