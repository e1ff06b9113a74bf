/* Sets of CPUs. Possible CPUs can far exceed online ones, and any list can have holes. */
#pragma once

#include "base/pool.h"

/* Ascending. */
typedef LIST(int) cpu_list;

/* A taskset list: "0-3,8", "0-15:2". */
bool cpus_parse(struct pool *pool, const char *text, cpu_list *cpus, struct error *err);
const char *cpus_format(struct pool *pool, cpu_list cpus);
bool cpus_contain(cpu_list cpus, int cpu);
/* Empty if the file is missing. */
cpu_list cpus_from_file(struct pool *pool, const char *path);
cpu_list cpus_online(struct pool *pool);
/* Those that this process may run on. */
cpu_list cpus_allowed(struct pool *pool);
/* Those that nohz_full lets go without a tick. */
cpu_list cpus_tickless(struct pool *pool);
/* One more than the highest number that a CPU can have. */
int cpus_limit(void);
/* Holds the calling thread to `cpus`. Sets errno on failure. */
bool cpus_pin(cpu_list cpus);

/* The whole machine's running totals, from /proc/stat. Times are good to a tick. */
struct machine_load {
    double busy_ns;
    double stolen_ns;
    double switches;
    double interrupt_ns; /* a part of busy_ns */
};

struct machine_load machine_load_now(void);
struct machine_load machine_load_since(struct machine_load before);
/* Each CPU's running total, by its number, up to cpus_limit(). */
double *cpus_busy_ns(struct pool *pool);
