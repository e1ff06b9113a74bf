/*
 * Everything that a run found: the data behind result.json and every report.
 * A number that was not measured is NAN, and text is NULL. All of it belongs to one pool.
 * fields.c maps these structs to JSON, and docs/result.schema.json describes each field.
 */
#pragma once

#include "abi.h"
#include "result/advice.h"
#include "result/gate.h"
#include "result/observers.h"

#define RESULT_SCHEMA 2
#define EMULATED "emulated"
#define TIME_METRIC "time"
#define BILLS_CGROUP "cgroup"
/* Begins a note that most hosts get. */
#define NOTE_NO_JOULES "No joules: "
/* How reports name all that is not the workload. */
#define BACKGROUND_NAME "(background)"

/* One number for each of a scenario's metrics. */
struct values {
    size_t count;
    double of[METRIC_MAX];
};

typedef LIST(struct values) values_list;

enum score {
    SCORE_COVERAGE,
    SCORE_WAPE,
    SCORE_SHARE,
    SCORE_BIAS,
    SCORE_SPREAD,
    SCORE_MISSED,
    SCORE_TOP10,
    SCORE_MAE,
    SCORE_MSE,
    SCORE_MAPE,
    SCORE_COUNT,
};

/* What the rows are over which an error is taken, and against what. */
enum scope {
    SCOPE_PROCESS,
    SCOPE_VS_PROBE,
    SCOPE_THREAD,
    SCOPE_CGROUP,
    SCOPE_INTERVAL,
    SCOPE_COUNT,
};

struct metric_error {
    const char *metric;
    struct estimate scores[SCORE_COUNT];
};

typedef LIST(struct metric_error) error_list;

struct window_error {
    double window_ns;
    struct estimate wape;
    struct estimate share;
};

struct cost {
    double run_time_ns;
    double run_count;
    double recursion_misses;
    struct estimate ns_per_call;
    struct estimate net_ns_per_call;
    struct estimate cost_vs_probe;
    struct estimate cpu_fraction;
    struct estimate reader_fraction;
    bool lower_bound;
};

struct slowdown {
    struct estimate fraction;
    struct estimate ns_per_switch;
};

/* A figure that the workload prints, from paired runs. */
struct measure_result {
    const char *name;
    const char *unit; /* NULL if it printed none that is known */
    bool higher_is_better;
    struct estimate with;
    struct estimate without;
    struct estimate worse; /* the part by which the one is worse than the other */
};

struct cpu_histogram {
    int64_t cpu;
    double p50_ns;
    double p99_ns;
    number_list log2_counts;
};

struct call_histogram {
    double p50_ns;
    double p99_ns;
    LIST(struct cpu_histogram) cpus;
};

/* What a replayed variant did, in place of a cost. */
struct replay_work {
    double calls;
    double counter_reads;
    double instructions; /* of an object's programs, for each switch, as are the next two */
    double helper_calls;
    double moved_lines;
    uint64_t acted_on; /* a hash of the switches on which it called a helper; not stored */
};

/* The cache lines of one variable or map that moved between CPUs, for each switch. */
struct line_moves {
    const char *name;
    double lines;
};

typedef LIST(struct line_moves) move_list;

/* What became of a program. */
#define STATE_MEASURED "measured"
#define STATE_NEVER_CALLED "never called"
#define STATE_LEFT_OUT "left out"

/* How a program takes part. */
#define ROLE_ATTACHED "attached"
#define ROLE_TAIL_CALLED "tail-called"
#define ROLE_READER "run by the reader"
#define ROLE_TWIN "twin" /* another program serves its hook */
#define ROLE_NOT_CHOSEN "not chosen"
#define ROLE_TEST "test" /* no loader attaches it */
#define ROLE_UNUSABLE "unusable"

struct program_result {
    const char *name;
    const char *hook; /* the name of its section */
    const char *state;
    const char *reason;
    const char *role;
    const char *fingerprint; /* the same for the same code, maps and constants */
    bool defers_work;        /* to a timer or a work queue, where no statistic has it */
    double calls_per_s;
    struct estimate ns_per_call;
    struct estimate cpu_fraction;
    struct program_work work;
    const char *not_counted; /* why, if the work pass could not count it */
    struct program_size size;
};

#define KIND_AGENT "agent"

/* What is known only of an agent. */
struct agent_result {
    const char *name; /* NULL if the variant is not one */
    bool interleaved; /* it was started for each slot; else it was deployed, and ran throughout */
    const char *setting; /* how to give it its rate */
    bool by_cgroup;      /* its figures name cgroups, and no processes */
    bool split_only;     /* they are in no unit of time */
    struct estimate startup_ns;
    struct estimate startup_cpu_ns;
    double peak_memory_bytes;
    struct estimate lag_ns;
    double falls;        /* how often one of its counters did, in the rounds */
    const char *failure; /* why the run went on without it; else NULL */
    double processes;
    text_list other_programs; /* that appeared while it ran, but were not held by it */
};

/* What a kind of subject can do, so that a gate need not ask which kind it is. Not stored. */
struct capabilities {
    bool countable;       /* its work can be counted */
    bool drains_itself;   /* so the cost of its slots has its reader's */
    bool has_other_users; /* a loader may read more of it than the totals that are scored */
    bool in_interrupts;   /* it works there, and no statistic has what they take */
};

struct variant_result {
    const char *name;
    const char *spec; /* what that stands for, if the user named it; else NULL */
    const char *kind; /* "model", "own", "object" or "agent" */
    const char *origin;
    const char *sha256;
    const char *baseline; /* the variant that cost_vs_probe and error_vs_probe refer to */
    double rate;          /* switches skipped for each one recorded, where that is its setting */
    double kepler_rate;   /* the same, if it stands for a setting of Kepler */
    double scale;
    double counter_scale;
    text_list bills;        /* the metrics, and "cgroup", that can be read from it */
    const char *unreadable; /* why none can */
    text_list notes;        /* why something is missing, or how to read it */
    struct capabilities can;
    struct agent_result agent;
    struct cost cost;
    LIST(struct program_result) programs;
    LIST(struct map_result) maps;
    double map_bytes;
    double largest_map_entries; /* among the maps that fill up */
    struct slowdown slowdown;
    LIST(struct measure_result) measures;
    struct call_histogram histogram;
    struct replay_work work;
    move_list moves; /* the most first */
    double failed_calls;
    failure_list failures;
    error_list errors[SCOPE_COUNT];
    LIST(struct window_error) windows;
    struct estimate idle_share;
    struct estimate idle_ns;
    struct estimate thread_share; /* of the time billed, the part under the id of a mere thread */
    double peak_billing; /* the most billed to one process, over all the CPU time that there was */
    struct estimate standard_error;
    struct estimate misbilled_joules;
};

/* The component that empties an object's ring and perf buffers. No program can have this name. */
#define BUFFER_READER "buffer reader"
/* Likewise, all of an agent's processes. */
#define AGENT_PROCESSES "user space"

/* What one part of a subject took: a program, a reader, or an agent's processes. */
struct component {
    const char *name;
    double ns;
    double calls;
};

typedef LIST(struct component) component_list;

/* One subject's cost over one stretch of a block. */
struct slot {
    int64_t block;
    int64_t position;
    const char *variant;
    double wall_ns;
    double run_time_ns; /* of the switch program, as are the next two */
    double run_count;
    double recursion_misses;
    bool too_few_calls;
    bool buffer_full;
    bool overran;    /* an agent's scrape outlasted it, so its cost is spread too thin */
    double progress; /* of the workload; NAN if it counts none */
    double switches;
    double workload_cpu_ns;
    component_list components;
};

typedef LIST(struct slot) slot_list;

/* A slot of a load that stays for the whole cost pass of a gate. */
struct long_lived_slot {
    int64_t load; /* tells apart the loads of one variant */
    bool alone;   /* else all long-lived loads were attached together */
    struct slot slot;
};

/* The CPU time of a reader of totals, over the wall time that ended with one drain. */
struct drain {
    const char *variant;
    double wall_ns;
    double ns;
};

/* The sum of a block's slots with one variant attached, or with none; or a whole run of a job. */
struct slowdown_slot {
    int64_t block;
    const char *variant; /* NULL: nothing was attached */
    const char *against; /* then, whose slots lay between these; NULL if they serve for all */
    double slots;
    double wall_ns;
    double progress;
    double switches;
    double cpu_ns; /* of the workloads that set the pace */
};

/* One measure in one run. */
struct reading_row {
    int64_t block;
    const char *variant; /* NULL: nothing was attached */
    const char *measure;
    double value;
    double resolution; /* of its last printed digit */
    const char *unit;
};

struct process_row {
    int64_t round;
    int64_t pid;
    int64_t start_ns;
    const char *comm;
    int64_t workload;
    const char *cgroup;
    struct values truth;
    values_list attributed;
};

struct cgroup_row {
    int64_t round;
    const char *name; /* NULL for the background */
    struct values truth;
    values_list attributed;
};

struct load_point {
    double end_ns;
    double true_ns;
    number_list attributed_ns;
};

struct round_result {
    int64_t round;
    double wall_ns;
    double cpu_ns;
    double cross_check_ns;
    double largest_share;
    double dynamic_joules;
    double harness_cpu_ns;
    struct values background_truth;
    values_list background_attributed;
    LIST(struct load_point) load;
};

struct truth {
    double cpu_ns;
    double cross_check_ns;
    const char *cross_check;
    double background_ns;
    bool suspect; /* for one of the next two, or since `exact` failed its own check */
    bool lost_events;
    bool disagrees; /* with its cross-check */
};

struct counter_result {
    const char *name;
    const char *scored_against; /* "kernel", or the name of the variant `exact` */
    double running_fraction;
    double exact_total;
    double inherited_total;
    bool uneven; /* it ran for more of the time on some CPUs than on others */
};

/* What a recording adds. */
struct timeline_result {
    const char *source; /* "recorded", "imported" or "synthetic" */
    double switches;
    double dropped;
    number_list slice_log2_counts;
    /* The rounds are timeline by timeline, with this many phases of the samplers for each. */
    double count;
    double phases;
    double program_ns; /* the cost that the models were given; NAN for none */
};

/* What --precision asked for, and got. Its errors then have intervals that allow for stopping. */
struct precision {
    double target; /* the width of an interval on share; NAN if none was asked for */
    double widest;
    const char *variant; /* whose that is, in the next */
    const char *metric;
    bool reached; /* else time, or the rounds allowed, ran out */
};

/* What a live scenario was measured under. */
struct conditions {
    bool side_by_side; /* several variants were scored in one round */
    bool has_pmu;
    bool kepler_reads_in_vain; /* its variants tried for counters that they were not given */
    bool cpus_changed;
    double background_fraction; /* of the machine, as is the next */
    double stolen_fraction;
    text_list other_programs; /* on sched_switch */
};

struct scenario_result {
    const char *name;
    const char *description;
    bool complete;
    const char *counters;
    const char *rates_from;
    const char *resolved; /* JSON text */
    double cpus;
    double interval_ns;
    double switches_per_s;
    double lost_switches;
    double harness_cpu_fraction;
    struct conditions conditions;
    bool until_decided; /* its rounds went on until each variant was known to qualify or not */
    struct truth truth;
    bool informative;
    text_list notes;
    text_list metrics;
    text_list judged_counters;
    text_list containers; /* the names of the workloads that are */
    LIST(struct counter_result) counter_details;
    LIST(struct variant_result) variants;
    slot_list slots;
    LIST(struct long_lived_slot) long_lived_slots;
    LIST(struct drain) drains;
    work_sample_list work_samples;
    price_list prices;
    LIST(struct slowdown_slot) slowdown_slots;
    LIST(struct reading_row) readings;
    LIST(struct round_result) rounds;
    LIST(struct process_row) processes;
    LIST(struct cgroup_row) cgroups;
    struct precision precision;
    struct observers_result observers;
    struct timeline_result timeline;
};

struct host_facts {
    const char *kernel;
    const char *architecture;
    const char *cpu;
    double cpus;
    double cpus_possible;
    const char *cpus_online;
    const char *cpus_allowed;
    const char *governor;
    const char *virtualisation;
    const char *libbpf;
};

struct result {
    int64_t schema;
    bool complete;
    int64_t seed;
    const char *version;
    const char *label;
    const char *revision; /* of what was measured, in the user's words */
    const char *started;
    const char *command;
    const char *stopped_by;
    struct host_facts host;
    text_list warnings;
    caveat_list caveats;
    struct recommendation recommendation;
    struct gate gate;
    text_list explains; /* the one or two variants that `explain` was given */
    LIST(struct scenario_result) scenarios;
};

typedef LIST(struct result) result_list;

extern const char *const scope_names[SCOPE_COUNT];
extern const char *const source_names[SOURCE_COUNT];

/* NULL if there is none. */
struct variant_result *result_variant(const struct scenario_result *scenario, const char *name);
struct program_result *result_program(const struct variant_result *variant, const char *name);
struct measure_result *result_measure(const struct variant_result *variant, const char *name);
/* Whether it is attached or tail-called. `program` may be NULL. */
bool program_takes_part(const struct program_result *program);
/* Whether such a program of its leaves work to a timer or a work queue. */
bool result_defers_work(const struct variant_result *variant);
/* The rows that its headline error is over: processes, or cgroups if it bills nothing finer. */
enum scope result_main_scope(const struct variant_result *variant);
/* Whether it stands in for that counter's truth, and so has no error in it. */
bool result_is_truth_for(const struct scenario_result *scenario,
                         const struct variant_result *variant, const char *metric);
bool result_is_scored(const struct variant_result *variant);
/* NO_ESTIMATE if it was not measured. */
struct estimate result_score(const struct variant_result *variant, enum scope scope,
                             const char *metric, enum score score);
/* Adds the text unless the list has it already. */
void result_note(struct pool *pool, text_list *notes, const char *format, ...) PRINTF_LIKE(3);
void result_count_failure(struct pool *pool, failure_list *failures, const char *operation,
                          const char *cause, double count);
/* How many of its rounds share each recorded round's events: 1, but in a replay at several phases.
 */
double result_phases(const struct scenario_result *scenario);
/* Whether that round has the same truth as the one before. */
bool result_repeats_round(const struct scenario_result *scenario, int64_t round);
/* Its label, or else what its hardware is. */
const char *result_host_name(struct pool *pool, const struct result *result);
bool result_is_emulated(const struct result *result);
/* Adds to a total that may still be NAN, as not measured. */
void accumulate(double *total, double amount);
