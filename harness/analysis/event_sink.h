/* Where a live round sends every task event and every switch, for whoever keeps them. */
#pragma once

#include "analysis/task_table.h"
#include "result/result.h"

/* Each kind of sink begins with this. */
struct event_sink {
    /* For each round. */
    bool (*begin)(struct event_sink *sink, const struct result *run,
                  const struct scenario_result *scenario, struct error *err);
    /* After the table has taken the event, as its task number `task`. */
    void (*add_task)(struct event_sink *sink, const struct task_table *table, uint32_t task,
                     const struct task_event *event);
    void (*add_switch)(struct event_sink *sink, const struct switch_event *event);
    void (*add_cgroup)(struct event_sink *sink, const struct logged_cgroup *cgroup);
    /* What a live `probe` has taken for each call so far. */
    void (*add_cost)(struct event_sink *sink, uint64_t program_ns);
    /* Switches that found the buffer full. */
    void (*add_drops)(struct event_sink *sink, uint32_t cpu, uint64_t count);
    void (*end_interval)(struct event_sink *sink, const double scales[COUNTER_MAX]);
    /* Called several times a second. Reports any failure to keep the events. */
    bool (*flush)(struct event_sink *sink, struct error *err);
};
