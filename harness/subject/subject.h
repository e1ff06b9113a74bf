/* A subject is anything that can be measured. The passes know it through these verbs alone. */
#pragma once

#include "host/counters.h"
#include "host/programs.h"
#include "metrics/ledger.h"
#include "result/result.h"
#include "subject/charge.h"
#include "subject/counting/counting.h"
#include "subject/spec.h"

#define CAUSE_EVICTED "evicted"

struct subject;

struct subject_options {
    const struct counters *counters;
    uint64_t seed;
    bool by_thread;
    uint64_t map_entries; /* of the models' hashes */
    /* With a variant, it counts its work there, and its times mean nothing. */
    struct counting_target counts_into;
};

/* Running totals. */
struct usage {
    component_list components;
    struct program_stats on_switch; /* the part of them that is the switch program's */
    uint64_t times_full;            /* of its buffers */
};

/*
 * Tries it on this kernel, and settles which of its programs take part. Call it before the first
 * subject_open(). What it adds to `spec` belongs to `pool`.
 */
bool subject_try(struct pool *pool, struct variant_spec *spec,
                 const struct subject_options *options, struct error *err);
/* Loads it afresh. NULL on failure. It is deactivated and unloaded with `pool`. */
struct subject *subject_open(struct pool *pool, const struct variant_spec *spec,
                             const struct subject_options *options, struct error *err);
bool subject_activate(struct subject *subject, struct error *err);
/* It keeps its state and can be activated again, but for an agent, which is stopped. */
void subject_deactivate(struct subject *subject);
/* The components belong to `pool`, and their names to the subject. */
bool subject_usage(struct subject *subject, struct pool *pool, struct usage *usage,
                   struct error *err);
/* NULL unless it counts its work. */
struct counting *subject_counting(const struct subject *subject);
double subject_map_bytes(const struct subject *subject);

/* Appends what it attributed since the last call. An agent has a ledger instead. */
bool subject_drain(struct subject *subject, struct pool *pool, charge_list *charges,
                   struct error *err);
/* The most CPUs that a drain has had one process keep busy, ever since loading. NAN before one. */
double subject_peak_cpus(const struct subject *subject);
/* Drains it and throws the charges away, so that it starts from nothing. */
bool subject_reset(struct subject *subject, struct error *err);
/* Gives its reader a turn between drains. One that polls lowers `*wake_ns` to its next poll. */
bool subject_tend(struct subject *subject, uint64_t *wake_ns, struct error *err);
/* Makes a subject that polls or is scraped do so now, and waits for that. */
bool subject_poll_now(struct subject *subject, struct error *err);
/* Has an agent scraped early in each period from now, as its users would. */
void subject_poll_every(struct subject *subject, uint64_t period_ns);
/* CPU time that draining and polling have taken. */
uint64_t subject_reader_ns(const struct subject *subject);
/* Adds its failed helper calls and evicted entries. It may drain the subject, so call it last. */
void subject_add_failures(struct subject *subject, struct pool *pool, failure_list *failures);
/* While it is active: adds what is known only of a running agent, such as its programs. */
bool subject_describe(struct subject *subject, struct pool *pool, struct variant_result *variant,
                      struct error *err);
/* Names it in an error that has been set. An agent is marked as having failed. Returns false. */
bool subject_blame(const struct subject *subject, struct error *err);

/* The rest is for an active agent that serves a page. subject_tend() adds each to the ledger. */
const struct ledger *subject_ledger(const struct subject *subject);
bool subject_begin_scrape(struct subject *subject, struct error *err);
bool subject_is_being_scraped(const struct subject *subject);
/* Fails if its page has never had the figures that the scenario names. */
bool subject_check_figures(struct subject *subject, struct error *err);
/* Whether its ids are those that BPF sees, which differ from ours in a PID namespace. */
bool subject_has_kernel_ids(const struct subject *subject);
