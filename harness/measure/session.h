/* One scenario being measured: what its passes share. */
#pragma once

#include "analysis/event_sink.h"
#include "exporter/exporter.h"
#include "scenario/scenario.h"
#include "subject/subject.h"
#include "workload/workload.h"

/* How the passes tell the user where they are. */
struct progress {
    /* `number` is from 1; `count` is 0 if open-ended; `expected_ns` is 0 if unknown. */
    void (*step)(const char *scenario, const char *what, size_t number, size_t count,
                 uint64_t expected_ns);
    /* Called about ten times a second while waiting. */
    void (*pulse)(void);
    /* Adds time that the plan could not foresee. */
    void (*extend)(uint64_t more_ns);
};

typedef LIST(struct error) agent_failures;

/* What the whole run shares. Everything that is kept belongs to `pool`. */
struct run {
    struct pool *pool;
    struct result *result;
    const struct progress *progress;
    struct event_sink *recorder; /* NULL unless a timeline is being recorded */
    /* Saves the result so far, in case the harness is killed. May be NULL. */
    bool (*checkpoint)(void *context, struct error *err);
    void *checkpoint_context;
    /* NULL, so that any failure ends the run; or where those of agents go, while the rest go on. */
    agent_failures *failures;
};

/* Running totals, for the rates and warnings. */
struct tally {
    double wall_ns;
    double harness_cpu_ns;
    struct machine_load machine;
};

struct session {
    struct run run;
    struct scenario *scenario;
    struct scenario_result *out;
    struct counters counters;
    event_list counted;
    bool *usable;           /* for each variant: false if it cannot run here, or has failed */
    text_list why_unusable; /* for each variant; NULL if it is usable */
    struct exporter_habits *exporter_habits; /* for each variant */
    uint64_t random;
    const char *online; /* the CPUs at the start */
    struct tally in_slots;
    struct tally in_rounds;
    struct tally in_counting;
    uint64_t opened_ns;
    uint64_t checkpoints_ns; /* the time that they have taken */
    double idle_watts;       /* NAN until measured */
    double foreign_ns;       /* CPU time of neither workload nor harness, while slots ran */
    double foreign_wall_ns;
    double unscored_ns; /* CPU time, in the rounds, of the workloads that are background */
    struct reading counted_in_rounds[COUNTER_MAX];
};

/* Opens the counters, tries each variant, and adds the scenario to the result. NULL on failure. */
struct session *session_open(struct pool *pool, struct run run, struct scenario *scenario,
                             struct error *err);
/* Brings the estimates and the conditions up to date with what has been measured. */
void session_summarise(struct session *session);
/* Has the run save what there is, unless doing so has taken more than its part of the time. */
bool session_checkpoint(struct session *session, struct error *err);
/* Turns what was measured, even if cut short, into estimates and warnings. */
void session_finish(struct session *session, bool complete);

/*
 * If `err` is an agent's own failure, and the run can go on with other variants: leaves that agent
 * out from now on, and returns true.
 */
bool session_drop_failed_agent(struct session *session, const struct error *err);

/* Loads variant `index`, which is unloaded with `pool`. NULL on failure. */
struct subject *session_load(struct session *session, struct pool *pool, size_t index,
                             bool by_thread, struct error *err);
/* The same, rewritten to count its work into the result. */
struct subject *session_load_counting(struct session *session, struct pool *pool, size_t index,
                                      struct error *err);
/* Brings the result up to date with its memory and its largest charge. */
void session_note_use(struct session *session, size_t index, const struct subject *subject);
/* Does that, and adds its failed calls, or what was found of an agent, to the result. Call it last
 * before unloading. */
bool session_retire(struct session *session, size_t index, struct subject *subject,
                    struct error *err);

struct wait_options {
    struct workloads *workloads;     /* NULL while they are not running */
    struct subject *const *subjects; /* those that poll get their turns; entries may be NULL */
    size_t subject_count;
    bool (*on_wake)(void *context, struct error *err); /* may be NULL */
    void *context;
};

/* Sleeps until the deadline, or until the workloads have ended. Fails if interrupted. */
bool session_wait(const struct session *session, const struct wait_options *waiting,
                  uint64_t deadline_ns, struct error *err);
/* Each is the workloads' function of that name, and waits in that way. */
bool session_bring_up(const struct session *session, const struct wait_options *waiting,
                      struct error *err);
bool session_await_progress(const struct session *session, const struct wait_options *waiting,
                            struct error *err);
void session_step(const struct session *session, const char *what, size_t number, size_t count,
                  uint64_t expected_ns);
#define WARN(session, format, ...)                                                                 \
    result_note((session)->run.pool, &(session)->run.result->warnings, "%s: " format,              \
                (session)->scenario->name, ##__VA_ARGS__)

struct tally tally_now(void);
/* Adds what has passed since `before`, and returns that part. */
struct tally tally_add_since(struct tally *total, struct tally before);
