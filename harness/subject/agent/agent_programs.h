/* Follows the BPF programs and maps of an agent's processes. Private to this folder. */
#pragma once

#include "subject/subject.h"

struct agent_programs;

/* It holds on to each program until `pool` dies, so one that is replaced keeps its statistics. */
struct agent_programs *agent_programs_new(struct pool *pool);
/* Whether a scan might find something new. It is quick. */
bool agent_programs_may_differ(struct agent_programs *self);
/* Returns whether it found anything new, or missed anything. */
bool agent_programs_scan(struct agent_programs *self, id_list pids);
/* Those that the agent held at the last scan. */
size_t agent_programs_count(const struct agent_programs *self);
/* A component for each name. A program that has never run has none. */
bool agent_programs_usage(const struct agent_programs *self, struct pool *pool, struct usage *usage,
                          struct error *err);
/* Adds the programs that the variant does not list yet, and the maps if they are the largest so
 * far. */
void agent_programs_describe(const struct agent_programs *self, struct pool *pool,
                             struct variant_result *variant);
/* Tracing programs that were loaded after that one and have run, but are not the agent's. */
text_list agent_programs_strays(const struct agent_programs *self, uint32_t earlier_id,
                                struct pool *pool);
