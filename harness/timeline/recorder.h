/* Turns what the truth reader sees in one live round into a timeline. */
#pragma once

#include "analysis/task_table.h"
#include "timeline/writer.h"

struct recorder;

struct recorder_counts {
    uint64_t switches;
    uint64_t dropped;
};

/* Background processes lose their names unless `keep_names`. */
struct recorder *recorder_new(struct pool *pool, struct timeline_writer *writer, bool keep_names);
bool recorder_begin(struct recorder *recorder, const struct result *run,
                    const struct scenario_result *scenario, struct error *err);
/* After the task table has taken the event, as its task number `task`. */
void recorder_task(struct recorder *recorder, const struct task_table *table, uint32_t task,
                   const struct task_event *reported);
void recorder_switch(struct recorder *recorder, const struct switch_event *reported);
void recorder_drop(struct recorder *recorder, uint32_t cpu, uint64_t count);
void recorder_interval(struct recorder *recorder, const double scales[COUNTER_MAX]);
/* Writes out what is waiting, if it has waited long. Reports any failure to write. */
bool recorder_flush(struct recorder *recorder, struct error *err);
struct recorder_counts recorder_counts(const struct recorder *recorder);
