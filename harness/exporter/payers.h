/* A *payer* is whom an exporter's account bills: a process, a thread or a cgroup, with its tasks.
 */
#pragma once

#include "analysis/history.h"
#include "host/cgroup_tree.h"
#include "metrics/ledger.h"
#include "subject/agent/agent.h"

struct payer {
    bool is_named;   /* its label is an id, or a cgroup that this host has had */
    bool is_idle;    /* it is process 0 */
    uint32_t cgroup; /* its node; INDEX_NONE if it is no cgroup */
    bool is_behind;  /* its timestamps never reached the end of the round */

    /* payers_gather() fills in the rest. */
    uint32_t parent; /* the nearest payer above a cgroup, or INDEX_NONE */
    id_list tasks;   /* in the history: all that its figure covers */
    bool has_workload;
    bool has_background;
};

struct payers {
    struct pool *pool;
    const struct ledger *ledger;
    const struct history *history;
    enum metric_key key;
    bool has_kernel_ids; /* else they are those of our PID namespace */
    struct cgroup_tree *cgroups;
    /* Brings `cgroups` up to date. NULL if it is complete. */
    void (*scan)(struct cgroup_tree *cgroups);

    LIST(struct payer) all;
    id_list of_account;
    struct index by_id; /* of a process or thread; or by a cgroup's node */
    bool are_flat;      /* a cgroup's figure has proved to leave out those beneath it */
};

/* Finds the payers of new accounts. Call it after each page, since a cgroup may soon be gone. */
void payers_resolve(struct payers *payers);
/* Gives each the tasks that the history has by now. */
void payers_gather(struct payers *payers);

struct payer *payer_of(const struct payers *payers, uint32_t account);
/* The payer of that cgroup, or else the nearest that covers it. INDEX_NONE if there is none. */
uint32_t payer_covering(const struct payers *payers, uint64_t cgroup_id);
double payer_time_ns(const struct payers *payers, const struct payer *payer, double from_ns,
                     double to_ns);
/* Whether all its tasks are the workload's. */
bool payer_is_workload(const struct payer *payer);
bool payer_is_alive(const struct payers *payers, const struct payer *payer);
