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
    const char *name; /* the first 15 characters */
};

typedef LIST(struct loaded_program) program_list;

/* Keeps run-time statistics on until `pool` dies. The sysctl is never touched. */
bool program_stats_enable(struct pool *pool, struct error *err);
bool program_stats_read(int program_fd, struct program_stats *stats, struct error *err);
struct program_stats program_stats_growth(struct program_stats before, struct program_stats after);
/* Whether someone has switched statistics on for good. */
bool program_stats_forced(void);
bool programs_list(struct pool *pool, program_list *programs, struct error *err);
/* Everything attached to sched_switch, as "name (id N)". */
text_list programs_on_switch(struct pool *pool);
