/*
 * A counter with Kepler's layout that times slices by the clock, for the gate to find faults in.
 * Each setting is one change. So is each macro, for which the build makes billing-MACRO.o.
 */
#include "steps.h"

SETTING SAMPLE_RATE = 0;
SETTING SKIPS_LATE = 0; /* does nearly all its work on the switches that it skips */
SETTING BY_THREAD = 0;  /* bills thread ids */
SETTING BILLS_IDLE = 0; /* as Kepler does */
SETTING NS_PER_UNIT = 1000;
SETTING KEEPS_STARTS = 0;  /* so every task that ever ran has an entry */
SETTING WRAPS_EVERY = 0;   /* slices, one of which is negative */
SETTING COUNTS_SLICES = 1; /* in a map that only its loader reads */
SETTING IDLE_STEPS = 0;    /* useless steps, on a switch to the idle task */
SETTING THREAD_STEPS = 0;  /* on one from a thread */
SETTING UNSEEN_STEPS = 0;  /* on one that no workload makes */
SETTING FAILURE_STEPS = 0; /* when an update fails */

#ifdef HUGE_MAP
#define PROCESS_ENTRIES 400000
#else
#define PROCESS_ENTRIES 32768
#endif

#ifdef TINY_MAP
#define START_ENTRIES 1
#else
#define START_ENTRIES 32768
#endif

#ifdef RENAMED /* the same work, which the gate cannot take for the same code */
#define started_ns began_ns
#define softirqs interrupts
#define switches turns
#endif

#ifdef SPLIT
#define STEP static __attribute__((noinline))
#else
#define STEP static __always_inline
#endif

struct totals {
    __u64 process_run_time;
    __u64 cpu_cycles;
    __u64 cpu_instr;
    __u64 cache_miss;
};

DEFINE_MAP(processes, HASH, __u32, struct totals, PROCESS_ENTRIES);
DEFINE_MAP(started_ns, HASH, __u32, __u64, START_ENTRIES);
DEFINE_MAP(cpu_cycles_event_reader, PERF_EVENT_ARRAY, int, __u32, 1);
DEFINE_MAP(cpu_instructions_event_reader, PERF_EVENT_ARRAY, int, __u32, 1);
DEFINE_MAP(cache_miss_event_reader, PERF_EVENT_ARRAY, int, __u32, 1);
#ifdef LRU
DEFINE_MAP(slices, LRU_HASH, __u32, __u64, 1024);
#else
DEFINE_MAP(slices, PERCPU_ARRAY, __u32, __u64, 1);
#endif
DEFINE_MAP(softirqs, PERCPU_ARRAY, __u32, __u64, 1);

__u32 switches = 0;

STEP __u64 end_slice(__u32 tid, __u64 now_ns)
{
    __u64 *start_ns = bpf_map_lookup_elem(&started_ns, &tid);
    if (!start_ns)
        return 0;
    __u64 slice_ns = now_ns - *start_ns;
    if (!KEEPS_STARTS)
        bpf_map_delete_elem(&started_ns, &tid);
    return slice_ns;
}

STEP void begin_slice(__u32 tid, __u64 now_ns)
{
    if (bpf_map_update_elem(&started_ns, &tid, &now_ns, BPF_ANY) != 0)
        spend(FAILURE_STEPS);
}

STEP void bill(__u32 owner, __u64 slice_ns)
{
    struct totals first = {.process_run_time = (slice_ns + NS_PER_UNIT / 2) / NS_PER_UNIT};
    struct totals *totals = bpf_map_lookup_elem(&processes, &owner);
    if (totals)
        __atomic_fetch_add(&totals->process_run_time, first.process_run_time, __ATOMIC_RELAXED);
    else
        bpf_map_update_elem(&processes, &owner, &first, BPF_NOEXIST);
}

STEP void count_slice(void)
{
    __u32 key = 0;
    __u64 *count = bpf_map_lookup_elem(&slices, &key);
    __u64 more = count ? *count + 1 : 1;
    bpf_map_update_elem(&slices, &key, &more, BPF_ANY);
}

static __always_inline void waste_time(struct task_struct *prev, struct task_struct *next)
{
    if (IDLE_STEPS && !next->pid)
        spend(IDLE_STEPS);
    if (THREAD_STEPS && prev->pid != prev->tgid)
        spend(THREAD_STEPS);
    if (UNSEEN_STEPS && prev->pid < 0)
        spend(UNSEEN_STEPS);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
    /* A sample is of two switches on end: the first begins a slice, and the second ends it. */
    __u32 turn = SAMPLE_RATE ? switches++ % (SAMPLE_RATE + 1) : 0;
    if (turn > 1 && !SKIPS_LATE)
        return 0;

    __u64 now_ns = bpf_ktime_get_ns();
    __u64 slice_ns = end_slice(prev->pid, now_ns);
    begin_slice(next->pid, now_ns);
    waste_time(prev, next);
    if (turn > 1 || (!prev->pid && !BILLS_IDLE))
        return 0;

    if (WRAPS_EVERY && ++switches % WRAPS_EVERY == 0)
        slice_ns = -5000;
    bill(BY_THREAD ? prev->pid : prev->tgid, slice_ns);
    if (COUNTS_SLICES)
        count_slice();
    return 0;
}

#ifndef NO_SOFTIRQ
SEC("tp_btf/softirq_entry")
int on_softirq(void *ctx)
{
    __u64 *count = array_entry(&softirqs, 0);
    if (count)
        ++*count;
    return 0;
}
#endif

#ifdef TESTS
SEC("raw_tp")
int test_billing(void *ctx)
{
    bill(1, 1000);
    return 0;
}

SEC("raw_tp/sched_switch")
int test_on_switch(void *ctx)
{
    begin_slice(1, 0);
    return 0;
}
#endif

#ifdef SYSCALL
SEC("tracepoint/syscalls/sys_enter_execve")
int on_exec(void *ctx)
{
    return 0;
}
#endif

#ifdef TIMER
struct alarm {
    struct bpf_timer timer;
    __u64 due_ns;
};

DEFINE_MAP(alarms, ARRAY, __u32, struct alarm, 1);

/* With steps it is dear, and rings on and on. */
const volatile __u32 TIMER_STEPS;

static long take_step(__u32 index, void *unused)
{
    bpf_ktime_get_ns();
    return 0;
}

/*
 * A gate keeps several copies loaded, whose timers together could lock a CPU up. So one that is
 * kept waiting takes no steps, and the gaps, of 5 ms on average, are uneven.
 */
static int ring(void *map, __u32 *key, struct alarm *alarm)
{
    if (!TIMER_STEPS)
        return 0;
    if (!alarm->due_ns || bpf_ktime_get_ns() < alarm->due_ns + 500000)
        bpf_loop(TIMER_STEPS, take_step, NULL, 0);

    __u64 gap_ns = 2500000 + bpf_get_prandom_u32() % 5000000;
    alarm->due_ns = bpf_ktime_get_ns() + gap_ns;
    bpf_timer_start(&alarm->timer, gap_ns, 0);
    return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(void *ctx)
{
    struct alarm *alarm = array_entry(&alarms, 0);
    if (!alarm || bpf_timer_init(&alarm->timer, &alarms, 1) != 0)
        return 0;
    bpf_timer_set_callback(&alarm->timer, ring);
    bpf_timer_start(&alarm->timer, 1000000, 0);
    return 0;
}
#endif
