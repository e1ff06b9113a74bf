#include "subject/builtin/simulator.h"

#include "base/clock.h"
#include "base/index.h"
#include "base/random.h"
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
    LIST(struct host_cpu) cpus;
    uint64_t window_begun_ns; /* how long its first phase had lasted at the start */
    struct index start_positions;
    LIST(__u64) starts;
    struct index entry_positions;
    LIST(struct hash_entry) entries;
    LIST(struct kept_totals) tasks;
    char padding[64]; /* so that two threads share no cache line */
};

static struct simulator *owner_of(struct env *env)
{
    return (struct simulator *)env;
}

/* Kepler's counters start from 0 when it is loaded, which here is at each CPU's first switch. */
void start_cpu(struct env *env)
{
    struct simulator *self = owner_of(env);
    const struct simulated_switch *now = env->now;
    if (now->cpu >= self->cpus.count)
        EXTEND(self->pool, self->cpus, now->cpu + 1 - self->cpus.count);
    env->cpus = self->cpus.items;
    env->cpu_count = self->cpus.count;
    struct host_cpu *cpu = &env->cpus[now->cpu];
    cpu->started = true;
    cpu->state.mark_ns = self->window_begun_ns ? now->now_ns - self->window_begun_ns : 0;
    memcpy(cpu->previous, now->readings, sizeof cpu->previous);
}

static inline __u64 *start_of(struct simulator *self, __u32 tid)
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

static inline struct process_entry *find_entry(struct simulator *self, __u32 pid, __u32 tid)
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
    insert_entry(owner_of(env), pid, 0)->cgroup_id = env->now->cgroup_id;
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

void *cpu_memory(struct env *env, size_t array, size_t size)
{
    void **memory = &env->cpus[cpu_number(env)].arrays[array];
    return *memory ? *memory : (*memory = pool_alloc(owner_of(env)->pool, 1, size));
}

static void choose_phase(struct simulator *self, const struct variant_spec *spec, uint64_t random)
{
    uint64_t on_ns = spec->value * MILLISECOND_NS;
    if (spec->builtin->value_kind == VALUE_SKIPPED)
        self->env.shared.countdown = random_below(&random, spec->value + 1);
    if (spec->builtin->value_kind != VALUE_WINDOW)
        return;
    uint64_t into_ns = random_below(&random, on_ns + spec->off_ms * MILLISECOND_NS);
    self->env.shared.paused = into_ns >= on_ns;
    self->window_begun_ns = into_ns - (self->env.shared.paused ? on_ns : 0);
}

/* It has a pool of its own, since a pool cannot be shared between threads. */
struct simulator *simulator_new(struct pool *pool, const struct variant_spec *spec,
                                struct simulator_options options)
{
    struct simulator *self = NEW(pool, struct simulator);
    self->env.settings =
        (struct settings){spec->value, spec->off_ms, options.seed, (__u32)options.counter_count,
                          .by_thread = options.by_thread};
    self->pool = pool_new();
    self->builtin = spec->builtin;
    pool_keep_if(pool, self->pool, true);
    if (options.random_phase)
        choose_phase(self, spec, options.seed);
    return self;
}

bool simulator_samples(const struct variant_spec *spec)
{
    return spec->value > 0 && !spec_is(spec, "padded");
}

void simulator_run(struct simulator *simulator, const struct simulated_switch *switches,
                   size_t count)
{
    simulator->builtin->on_switch->run(&simulator->env, switches, count);
}

bool simulator_reads_tasks(const struct simulator *simulator)
{
    return simulator->builtin->time_from_scheduler;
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
