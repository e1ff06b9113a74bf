/* What each kind of subject provides. Private to this folder. */
#pragma once

#include "subject/object/buffer_reader.h"
#include "subject/readers.h"
#include "subject/subject.h"

struct subject {
    const struct subject_ops *ops;
    struct pool *pool;
    const struct variant_spec *spec;
    struct pool *active;       /* holds its attachments; NULL while it is not active */
    struct bpf_object *object; /* NULL for one that uses no BPF */
    const struct counters *counters;
    struct counting *counting;
    struct buffer_reader *buffer_reader; /* NULL unless it writes to buffers for its loader */
    struct reader *reader;               /* of its totals; NULL if they cannot be read */
    struct reader *thread_reader;
    struct agent_run *agent;
    uint64_t reader_ns;
    uint64_t poll_period_ns; /* 0 unless its reader polls in its own time */
    uint64_t poll_due_ns;
    uint64_t entries_read;
    uint64_t opened_ns;
    double peak_cpus; /* the most that a drain billed to one process, over the time since then */
    bool was_drained;
};

/* All but `open` may be NULL, for nothing to do. */
struct subject_ops {
    /* Fills in spec->programs, or leaves out those that this kernel refuses. */
    bool (*list_programs)(struct pool *pool, struct variant_spec *spec,
                          const struct subject_options *options, struct error *err);
    /* Loads it, and gives it the readers that drain its totals. */
    bool (*open)(struct subject *subject, const struct subject_options *options, struct error *err);
    /* Freeing subject->active deactivates it. */
    bool (*activate)(struct subject *subject, struct error *err);
    bool (*usage)(struct subject *subject, struct pool *pool, struct usage *usage,
                  struct error *err);
    void (*add_failures)(struct subject *subject, struct pool *pool, failure_list *failures);
    /* Called several times a second while it is active. */
    bool (*tend)(struct subject *subject, struct error *err);
    bool (*describe)(struct subject *subject, struct pool *pool, struct variant_result *variant,
                     struct error *err);
};

extern const struct subject_ops agent_ops, builtin_ops, object_ops, poller_ops;

/* What a kind that is a BPF object gives programs_load() to open it with. */
struct opening {
    const struct variant_spec *spec;
    const struct subject_options *options;
};

/* Sets subject->object. `open` gets a struct opening. */
bool programs_load(struct subject *subject, const struct subject_options *options,
                   object_opener *open, struct error *err);
bool programs_attach(struct subject *subject, const struct program_spec *program,
                     struct error *err);
/* Each is over the programs that the spec says to attach. */
bool programs_activate(struct subject *subject, struct error *err);
bool programs_usage(struct subject *subject, struct pool *pool, struct usage *usage,
                    struct error *err);
/* `calls` are those of the program and of any that it replaced. */
void usage_add_program(struct usage *usage, struct hook hook, struct program_stats stats,
                       uint64_t calls);

/* Opens and activates it, and lets it go. */
bool subject_runs(const struct variant_spec *spec, const struct subject_options *options,
                  struct error *err);
