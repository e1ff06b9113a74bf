/*
 * One exporter in one accuracy round. This folder decides when to scrape it, and sets each of its
 * figures against truth at the time that the figure speaks of. It does no scraping itself.
 *
 * A round has two *edges*, its start and its end. At each, call exporter_await_edge(), and then
 * give it pages until it has caught up. Times are on the monotonic clock.
 */
#pragma once

#include "exporter/payers.h"
#include "exporter/rhythm.h"

/* What earlier rounds have shown. All zero at first. */
struct exporter_habits {
    struct rhythm rhythm;
    double longest_lag_ns;
    bool was_waited_for; /* in vain, and for as long as any exporter is */
    bool never_rests;    /* it goes on billing a workload that is paused */
};

struct exporter_setup {
    const struct agent_spec *agent;
    struct exporter_habits *habits;
    double started_ns; /* the agent itself; or when it was found */
    double interval_ns;
    double cpus;
    bool can_pause;         /* the workload stands still outside the round */
    uint64_t top_cgroup_id; /* that holds all the workload; 0 if none is known */
};

enum exporter_stage { STAGE_BEFORE, STAGE_WITHIN, STAGE_AFTER };

struct exporter {
    struct exporter_setup setup;
    struct payers payers; /* they lead to its ledger and to the history */
    struct rhythm_watch watch;
    enum exporter_stage stage;
    double start_ns;   /* of the round; INFINITY before it */
    double edge_ns;    /* that is being waited for, or was last */
    size_t first_page; /* that counts; those before it are the baseline */
    bool has_caught_up;
    double lag_ns; /* after the end; NAN if it cannot be told */
};

/* What a round has shown, apart from the amounts. */
struct exporter_findings {
    bool lags;        /* by too much for an error by interval */
    double falls;     /* of counters */
    double peak_cpus; /* the most that one posting has had a process keep busy; may be NAN */
    bool is_coarse;   /* one figure stood for several of the workload's cgroups */
};

/* `payers` needs what comes before `all`, and its ledger must have a page. */
struct exporter *exporter_new(struct exporter_setup setup, struct payers payers);
void exporter_await_edge(struct exporter *exporter, enum exporter_stage stage, double edge_ns);
void exporter_begin_round(struct exporter *exporter, double start_ns);
/* When it wants its next page, apart from those at each interval. May be INFINITY. */
double exporter_next_scrape_ns(const struct exporter *exporter);
/* Call it after each page. Fails if the exporter will not catch up. */
bool exporter_take_page(struct exporter *exporter, struct error *err);

/* Once it has caught up with the end: fails if its figures cannot be what the scenario says. */
bool exporter_check_figures(struct exporter *exporter, struct error *err);
/* Then adds its amounts to that column of the log. `edges_ns` bound the round's intervals. */
struct exporter_findings exporter_bill(struct exporter *exporter, number_list edges_ns,
                                       size_t column);
