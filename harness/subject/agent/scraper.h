/* The reader of an agent's totals: scrapes its page, and turns growth into charges. */
#pragma once

#include "base/index.h"
#include "subject/agent/agent.h"
#include "subject/readers.h"

struct scraper {
    struct reader reader; /* its owner gives it a `poll` */
    struct pool *pool;
    struct agent_metrics metrics;
    struct series_memory *memory;
    /* Whether the ids are those that BPF sees, which differ from ours in a PID namespace. */
    bool has_kernel_pids;
    charge_list pending;
    struct index cgroups; /* from a label's hash to a position in `cgroup_ids` */
    LIST(uint64_t) cgroup_ids;
    bool named_anyone;
    const char *unknown; /* a value of the label that is no process or cgroup */
};

void scraper_init(struct scraper *scraper, struct pool *pool, struct agent_metrics metrics);
/* On failure err->code is as for web_fetch(). */
bool scraper_scrape(struct scraper *scraper, uint64_t timeout_ns, struct error *err);
/* Fails unless some page has had figures for a process or a cgroup. */
bool scraper_check_seen(const struct scraper *scraper, struct error *err);
