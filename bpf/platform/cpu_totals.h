/*
 * Totals that cost little even for a process that lives a millisecond. Each CPU adds to a small
 * table of its own. An entry goes into a ring buffer when another owner needs its place, and at
 * each drain. Nothing is made at a task's birth or freed at its end.
 */
#pragma once

#define CPU_TOTALS_ENTRIES 256

struct cpu_totals {
    struct owner_totals entries[CPU_TOTALS_ENTRIES];
};

/* The loader gives it an entry for each possible CPU. An offline CPU's can then be sent too. */
DEFINE_MAP(sm_tables, ARRAY, __u32, struct cpu_totals, 1);
DEFINE_RING(sm_sent);

#define task_identity(task) ((__u64)(task))

INLINE void add_to_owner(struct env *env, struct task_struct *task, __u64 time_ns,
                         const __u64 counts[COUNTER_MAX])
{
    struct cpu_totals *table = array_entry(&sm_tables, cpu_number(env));
    __u32 owner = owner_id(env, task);
    if (!table)
        return;
    struct owner_totals *entry = &table->entries[owner % CPU_TOTALS_ENTRIES];
    if (__builtin_expect(entry->owner != owner, 0)) {
        if (entry->owner)
            send_record(&sm_sent, entry, sizeof *entry);
        *entry =
            (struct owner_totals){.owner = owner, .pid = task->tgid, .alive_ns = task->start_time};
    }
    entry->of[0] += time_ns;
    UNROLL for (int counter = 0; counter < COUNTER_MAX; counter++) entry->of[1 + counter] +=
        counts[counter];
}

INLINE void send_table(__u32 cpu)
{
    struct cpu_totals *table = array_entry(&sm_tables, cpu);
    for (int i = 0; table && i < CPU_TOTALS_ENTRIES; i++) {
        if (table->entries[i].owner)
            send_record(&sm_sent, &table->entries[i], sizeof table->entries[i]);
        table->entries[i].owner = 0;
    }
}

/*
 * Begins the definition of what the reader runs on each CPU before a drain, with `env` and
 * `current` in scope. Its argument is the CPU whose table to send.
 */
#define BEFORE_DRAIN                                                                               \
    INLINE void before_drain(struct env *env, struct task_struct *current);                        \
    SEC("raw_tp")                                                                                  \
    int sm_running(__u64 *ctx)                                                                     \
    {                                                                                              \
        if (ctx[0] == cpu_number(NULL))                                                            \
            before_drain(NULL, bpf_get_current_task_btf());                                        \
        send_table(ctx[0]);                                                                        \
        return 0;                                                                                  \
    }                                                                                              \
    INLINE void before_drain(struct env *env, struct task_struct *current)
