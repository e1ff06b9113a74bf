/* One life of an agent, from its start or from when it was found. Private to this folder. */
#pragma once

#include "host/process_set.h"
#include "keeper/keeper.h"
#include "subject/agent/agent_programs.h"
#include "subject/agent/scraper.h"
#include "subject/readers.h"

struct agent_run {
    struct reader reader; /* first, so that it leads back here */
    struct scraper scraper;
    uint64_t scrape_deadline_ns; /* 0 unless a page is wanted */
    uint64_t retry_ns;
    struct agent_spec spec; /* filled in */
    struct agent_habits *habits;
    struct keepers *keepers; /* NULL for one that is deployed */
    int pid_fd;              /* of one that is deployed and given by its id; else -1 */
    struct process_set processes;
    struct agent_programs *programs;
    uint64_t began_ns;
    uint64_t scanned_ns;
    uint64_t changed_ns; /* when its programs last did */
    double cpu_ns;
    double peak_bytes;
    size_t most_processes;
    bool is_empty;     /* the last scan found no process */
    double startup_ns; /* NAN for one that is deployed, as is the next */
    double startup_cpu_ns;
};

/* Each takes hold of it until `pool` dies. The first ends it then, and waits until it is ready. */
bool agent_run_start(struct agent_run *run, struct pool *pool, struct error *err);
bool agent_run_find(struct agent_run *run, struct pool *pool, struct error *err);

/* Fails if it has ended. Else looks for its programs if it is time to, and sees to its scrape. */
bool agent_run_tend(struct agent_run *run, struct error *err);
void agent_run_scan(struct agent_run *run);
/* Fails if one that we started has moved a process elsewhere. */
bool agent_run_check_contained(const struct agent_run *run, struct error *err);
/* Brings run->cpu_ns up to date. */
bool agent_run_read_cpu(struct agent_run *run, struct error *err);
/* agent_run_tend() keeps trying for as long as the agent lives, up to its timeout. */
bool agent_run_begin_scrape(struct agent_run *run, struct error *err);
/* The same, and waits for the page. */
bool agent_run_scrape(struct agent_run *run, struct error *err);
