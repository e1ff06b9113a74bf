#include "subject/simulator.h"

#include "base/index.h"
#include "platform/on_host.h"

#include <string.h>

struct hash_entry {
    uint32_t pid;
    uint32_t tid; /* 0 in the entry of a whole process */
    struct process_entry value;
};

struct kept_totals {
    struct task_totals now;
    struct task_totals reported;
};

/* The hashes here never evict; the kernel's do so past KEPLER_MAP_ENTRIES. */
struct simulator {
    struct env env;
    struct pool *pool;
    const struct builtin *builtin;
    __u64 (*previous)[COUNTER_MAX];
    bool *cpus_seen;
    struct index start_positions;
    LIST(__u64) starts;
    struct index entry_positions;
    LIST(struct hash_entry) entries;
    LIST(struct kept_totals) tasks;
};

static struct simulator *owner_of(struct env *env)
{
    return (struct simulator *)env;
}

__u64 swap_reading(struct env *env, int counter, __u32 cpu, __u64 reading)
{
    __u64 previous = owner_of(env)->previous[cpu][counter];
    owner_of(env)->previous[cpu][counter] = reading;
    return previous;
}

static __u64 *start_of(struct simulator *self, __u32 tid)
{
    uint32_t position = index_get(&self->start_positions, tid, 0);
    if (position != INDEX_NONE)
        return &self->starts.items[position];
    index_put(self->pool, &self->start_positions, tid, 0, (uint32_t)self->starts.count);
    return ADD(self->pool, self->starts);
}

__u64 take_start(struct env *env, __u32 tid)
{
    __u64 *stored = start_of(owner_of(env), tid);
    __u64 start_ns = *stored;
    *stored = 0;
    return start_ns;
}

void store_start(struct env *env, __u32 tid, __u64 start_ns)
{
    *start_of(owner_of(env), tid) = start_ns;
}

static struct process_entry *find_entry(struct simulator *self, __u32 pid, __u32 tid)
{
    uint32_t position = index_get(&self->entry_positions, pid, tid);
    return position == INDEX_NONE ? NULL : &self->entries.items[position].value;
}

static struct process_entry *insert_entry(struct simulator *self, __u32 pid, __u32 tid)
{
    index_put(self->pool, &self->entry_positions, pid, tid, (uint32_t)self->entries.count);
    struct hash_entry *entry = ADD(self->pool, self->entries);
    entry->pid = pid;
    entry->tid = tid;
    return &entry->value;
}

struct process_entry *find_process(struct env *env, __u32 pid)
{
    return find_entry(owner_of(env), pid, 0);
}

void insert_process(struct env *env, __u32 pid)
{
    insert_entry(owner_of(env), pid, 0)->cgroup_id = env->cgroup_id;
}

struct process_entry *thread_entry(struct env *env, __u32 pid, __u32 tid)
{
    if (!tid)
        return NULL;
    struct process_entry *entry = find_entry(owner_of(env), pid, tid);
    return entry ? entry : insert_entry(owner_of(env), pid, tid);
}

/* As in the kernel, every task has totals from its birth. */
struct task_totals *totals_of(struct env *env, struct task_struct *task)
{
    struct simulator *self = owner_of(env);
    if (!task->pid)
        return NULL;
    if (task->number >= self->tasks.count)
        EXTEND(self->pool, self->tasks, task->number + 1 - self->tasks.count);
    struct task_totals *totals = &self->tasks.items[task->number].now;
    if (!totals->tid)
        *totals =
            (struct task_totals){.start_ns = task->start_time, .pid = task->tgid, .tid = task->pid};
    return totals;
}

void *host_array(struct env *env, size_t array, size_t entries, size_t entry_size)
{
    return env->arrays[array] = pool_alloc(owner_of(env)->pool, entries, entry_size);
}

struct simulator *simulator_new(struct pool *pool, const struct variant_spec *spec,
                                size_t cpu_count, size_t counter_count, uint64_t seed,
                                bool by_thread)
{
    struct simulator *self = NEW(pool, struct simulator);
    self->env.settings = (struct settings){spec->value, spec->off_ms, seed, (__u32)counter_count,
                                           .by_thread = by_thread};
    self->env.cpus = NEW_ARRAY(pool, struct cpu_state, cpu_count);
    self->env.cpu_count = cpu_count;
    self->cpus_seen = NEW_ARRAY(pool, bool, cpu_count);
    self->pool = pool;
    self->builtin = spec->builtin;
    self->previous = pool_alloc(pool, cpu_count, sizeof *self->previous);
    return self;
}

static struct task_struct as_in_kernel(const struct simulated_task *task)
{
    return (struct task_struct){{task->runtime_ns}, task->start_ns, task->tid,
                                task->pid,          task->exited,   task->number};
}

void simulator_switch(struct simulator *simulator, const struct moment *moment,
                      const struct simulated_task *prev, const struct simulated_task *next)
{
    struct task_struct tasks[] = {as_in_kernel(prev), as_in_kernel(next)};
    /* Kepler's counters start from 0 when it is loaded, which here is at each CPU's first switch.
     */
    if (!simulator->cpus_seen[moment->cpu])
        memcpy(simulator->previous[moment->cpu], moment->readings, sizeof moment->readings);
    simulator->cpus_seen[moment->cpu] = true;
    simulator->env.now_ns = moment->now_ns;
    simulator->env.readings = moment->readings;
    simulator->env.cpu = moment->cpu;
    simulator->env.cgroup_id = prev->cgroup_id;
    simulator->builtin->on_switch->run(&simulator->env, &tasks[0], &tasks[1]);
}

void simulator_visit(struct simulator *simulator, const struct simulated_task *task)
{
    struct task_struct visited = as_in_kernel(task);
    struct task_totals *totals =
        simulator->builtin->time_from_scheduler ? totals_of(&simulator->env, &visited) : NULL;
    if (totals)
        totals->of[0] = task->runtime_ns;
}

void simulator_drain(struct simulator *simulator, struct pool *pool, charge_list *charges)
{
    EACH(entry, simulator->entries) {
        const struct process_entry *value = &entry->value;
        PUSH(pool, *charges,
             (struct charge){.owner = entry->tid ? OWNER_THREAD_COPY : OWNER_PROCESS,
                             .pid = entry->pid,
                             .tid = entry->tid,
                             .values = {(double)value->time_us * 1000, (double)value->counter0,
                                        (double)value->counter1, (double)value->counter2},
                             .names_cgroup = true,
                             .cgroup_id = value->cgroup_id});
        index_remove(&simulator->entry_positions, entry->pid, entry->tid);
    }
    simulator->entries.count = 0;
    EACH(totals, simulator->tasks) {
        struct charge charge;
        if (charge_from_totals(&totals->now, &totals->reported, &charge))
            PUSH(pool, *charges, charge);
    }
}

uint64_t simulator_counter_reads(const struct simulator *simulator)
{
    return simulator->env.counter_reads;
}
