/*
 * A host and an exporter in simulated time, driven through one round as measure/round_agents.c
 * drives real ones.
 */
#pragma once

#include "exporter/exporter.h"

#define DIGITS "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcde"
#define STEADY_SCOPE "/top/pod/crio-a" DIGITS ".scope"
#define BURSTY_SCOPE "/top/crio-b" DIGITS ".scope"

/*
 * The exporter itself is in /system. STEADY takes 0.9 of a CPU. BURSTY takes 0.6 in every other
 * second, in a child of its scope.
 */
enum modelled { ITSELF, STEADY, BURSTY, MODELLED_COUNT };

struct model {
    double period_s; /* between refreshes; 0 for one at each scrape */
    double phase_s;
    double stagger_s; /* between the refreshes of one series and the next */
    double delay_s;   /* from a refresh until it is served */
    double answer_s;  /* that a scrape takes */
    bool has_stamps;
    bool is_gauge;
    double steady_factor; /* 0, or by how much it overstates STEADY */
    double idle_part;     /* of a CPU, that it bills STEADY whether that runs or not */
    text_list cgroups;    /* that it serves, in place of processes */
    bool is_exclusive;    /* their figures leave out their children's */
    /* NULL, or it rewrites each page. */
    const char *(*edit)(struct pool *pool, const char *page, size_t number);

    bool is_bursty_alone;
    bool cannot_pause;
    double duration_s; /* 0 for 6, in intervals of 3 */
    double settle_s;
};

struct modelled_round {
    const char *failure; /* NULL if it was scored */
    double true_s[MODELLED_COUNT];
    double billed_s[MODELLED_COUNT];
    double unserved_s;
    double lag_s;
    double waited_s; /* after the end */
    struct exporter_findings findings;
    bool never_rests;
};

struct modelled_round model_round(struct pool *pool, struct model model);
