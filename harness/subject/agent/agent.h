/* An agent as a scenario describes it: a whole program that is measured from outside. */
#pragma once

#include "host/web.h"
#include "keeper/tree.h"
#include "metrics/query.h"

#define KEPLER_RATE_SETTING "EXPERIMENTAL_BPF_SAMPLE_RATE"
#define AGENTS_LIMIT 64
#define AGENT_PREFIX "agent:"
#define RATE_PLACEHOLDER "{rate}"
#define DEFAULT_READY_TIMEOUT_NS (30 * SECOND_NS)

/* What the values of the query's label are. */
enum metric_key { KEY_PROCESS, KEY_THREAD, KEY_CGROUP, KEY_KIND_COUNT };

extern const char *const metric_key_names[KEY_KIND_COUNT];

struct agent_metrics {
    struct web_address address; /* with no URL if only its cost is measured */
    struct metric_query query;
    enum metric_key key;
    double unit_ns; /* 0 if the figures are only a split, such as of joules */
};

struct agent_spec {
    const char *name;
    struct tree_spec tree; /* `run` is empty for one that is deployed */
    uint32_t pid;          /* of one that is deployed, or else the next */
    const char *cgroup;
    uint64_t settle_ns;
    uint64_t timeout_ns; /* for becoming ready, for a scrape, and for its figures to catch up */
    struct agent_metrics metrics;
};

/* What earlier starts have shown of when it is ready. */
struct agent_habits {
    bool known;
    bool has_answered;
    bool always_busy;
    bool has_failed; /* so the failure that is being handled is its own */
    size_t programs;
    uint32_t earlier_id; /* the programs up to this one were loaded before its first start */
    uint64_t loading_ns; /* until the last of them appeared */
};

/* From a command line, whose leading NAME=VALUE words are its environment. NULL on failure. */
struct agent_spec *agent_from_command(struct pool *pool, const char *name, const char *command,
                                      struct error *err);
/* That command line as a result may state it: without those values, or its arguments. */
const char *agent_public_command(struct pool *pool, const char *command);
/* The same with its arguments, for a user who has asked to keep them. */
const char *agent_command_with_arguments(struct pool *pool, const char *command);

/* Whether it was running already, and is not the harness's to start or stop. */
bool agent_is_deployed(const struct agent_spec *agent);
/* How long a page that lacks the metric is given to gain it. */
uint64_t agent_first_figures_ns(const struct agent_spec *agent);
bool agent_has_placeholder(const struct agent_spec *agent, const char *placeholder);
/* Whether a variable is NAME={rate}, the one value of an environment that is no secret. */
bool agent_variable_is_rate(const char *setting);
/* A copy with its placeholders filled in, and its secrets listed. */
struct agent_spec agent_filled_in(struct pool *pool, const struct agent_spec *agent, uint64_t rate,
                                  uint16_t port);
/* How a user would give it that rate, as "NAME=100". It quotes only arguments that are kept. */
const char *agent_setting(struct pool *pool, const struct agent_spec *agent, uint64_t rate);
/* One agent; or, measured for cost alone, the same command in the same environment and folder. */
bool agent_same(const struct agent_spec *left, const struct agent_spec *right);
