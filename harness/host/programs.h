/* BPF programs that the kernel has loaded, ours and others', and its statistics on them. */
#pragma once

#include "base/pool.h"

struct program_stats {
    uint64_t run_time_ns;
    uint64_t run_count;
    uint64_t recursion_misses;
};

struct loaded_program {
    uint32_t id;
    const char *name;
    bool name_may_be_cut; /* the kernel keeps 15 characters, and it has no BTF to give the rest */
    const char *type;
    const char *tag; /* a hash of its code */
    struct program_stats stats;
};

typedef LIST(struct loaded_program) program_list;

/* Keeps run-time statistics on until `pool` dies. The sysctl is never touched. */
bool program_stats_enable(struct pool *pool, struct error *err);
bool program_stats_read(int program_fd, struct program_stats *stats, struct error *err);
struct program_stats program_stats_growth(struct program_stats before, struct program_stats after);
/* Whether someone has switched statistics on for good. */
bool program_stats_forced(void);
/* False for a descriptor that is not a program's. */
bool program_describe(struct pool *pool, int program_fd, struct loaded_program *program);
/* The maps that its code uses. */
id_list program_maps(struct pool *pool, int program_fd);
/* What the kernel says that a map occupies. */
double map_bytes_of(int map_fd);
/* Whether any program has a higher id. If so, raises `*id` to the highest. */
bool programs_added_since(uint32_t *id);
bool programs_list(struct pool *pool, program_list *programs, struct error *err);
/* Everything attached to sched_switch, as "name (id N)". */
text_list programs_on_switch(struct pool *pool);
