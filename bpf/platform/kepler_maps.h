/* Where the Kepler models keep their state in the kernel: the same map types as Kepler's. */
#pragma once

DEFINE_MAP(sm_starts, LRU_HASH, __u32, __u64, KEPLER_MAP_ENTRIES);
DEFINE_MAP(sm_processes, LRU_HASH, __u32, struct process_entry, KEPLER_MAP_ENTRIES);
/* The loader gives these an entry for each possible CPU. */
DEFINE_MAP(sm_previous0, ARRAY, __u32, __u64, 1);
DEFINE_MAP(sm_previous1, ARRAY, __u32, __u64, 1);
DEFINE_MAP(sm_previous2, ARRAY, __u32, __u64, 1);
/* Not Kepler's: filled only to score threads, and keyed by thread id << 32 | process id. */
DEFINE_MAP(sm_threads, HASH, __u64, struct process_entry, 1);

/* Stores this CPU's reading and returns the one before. */
INLINE __u64 swap_reading(struct env *env, int counter, __u32 cpu, __u64 reading)
{
    void *const arrays[COUNTER_MAX] = {&sm_previous0, &sm_previous1, &sm_previous2};
    __u64 *stored = bpf_map_lookup_elem(arrays[counter], &cpu);
    __u64 previous = stored ? *stored : 0;
    succeeded(OPERATION_MAP_UPDATE, bpf_map_update_elem(arrays[counter], &cpu, &reading, BPF_ANY));
    return previous;
}

/* Removes a thread's start time and returns it, or 0. */
INLINE __u64 take_start(struct env *env, __u32 tid)
{
    __u64 *stored = bpf_map_lookup_elem(&sm_starts, &tid);
    if (!stored)
        return 0;
    __u64 start_ns = *stored;
    succeeded(OPERATION_MAP_DELETE, bpf_map_delete_elem(&sm_starts, &tid));
    return start_ns;
}

INLINE void store_start(struct env *env, __u32 tid, __u64 start_ns)
{
    succeeded(OPERATION_MAP_UPDATE, bpf_map_update_elem(&sm_starts, &tid, &start_ns, BPF_ANY));
}

INLINE struct process_entry *find_process(struct env *env, __u32 pid)
{
    return bpf_map_lookup_elem(&sm_processes, &pid);
}

/* The name and cgroup are the outgoing task's, whichever process is entered. */
INLINE void insert_process(struct env *env, __u32 pid)
{
    struct process_entry entry = {.cgroup_id = bpf_get_current_cgroup_id()};
    bpf_get_current_comm(entry.comm, sizeof entry.comm);
    if (succeeded(OPERATION_MAP_UPDATE,
                  bpf_map_update_elem(&sm_processes, &pid, &entry, BPF_NOEXIST)))
        add_atomically(&shared.entered, 1);
}

INLINE struct process_entry *thread_entry(struct env *env, __u32 pid, __u32 tid)
{
    static const struct process_entry blank;
    __u64 key = (__u64)tid << 32 | pid;
    struct process_entry *entry = bpf_map_lookup_elem(&sm_threads, &key);
    if (entry)
        return entry;
    succeeded(OPERATION_MAP_UPDATE, bpf_map_update_elem(&sm_threads, &key, &blank, BPF_NOEXIST));
    return bpf_map_lookup_elem(&sm_threads, &key);
}
