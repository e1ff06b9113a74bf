/* The parts that a report's page is put together from. Private to this folder. */
#pragma once

#include "report/report.h"

/* "NAME: ", if there are several results. */
const char *prefix_for(struct pool *pool, const struct result *result, result_list all);
void add_conclusions(struct page *page, const struct result *result, const char *prefix);
/* If it is `brief`, the main ones alone. */
void add_checks(struct page *page, const struct gate *gate, bool brief);
/* Cost and error, with a row for each variant. If it is `brief`, the main columns alone. */
struct block *add_overview(struct page *page, const struct result *result,
                           const struct scenario_result *scenario, bool brief);
/* Once the page is whole. Returns what each name that is not a whole spec stands for. */
text_list shorten_object_names(struct page *page, result_list results);
/* False for the rates that are left out of a sweep, where a row or a colour each would be too many.
 */
bool is_singled_out(const struct scenario_result *scenario, const struct variant_result *variant);
void add_rate_plots(struct page *page, const struct scenario_result *scenario);
void add_container_table(struct page *page, const struct scenario_result *scenario);
void add_cgroup_table(struct page *page, const struct scenario_result *scenario);
void add_scenario_plots(struct page *page, const struct result *result,
                        const struct scenario_result *scenario);
void add_scenario_tables(struct page *page, const struct result *result,
                         const struct scenario_result *scenario);
void add_program_tables(struct page *page, const struct result *result,
                        const struct scenario_result *scenario);
void add_measure_table(struct page *page, const struct result *result,
                       const struct scenario_result *scenario, const char *prefix);
void add_agent_table(struct page *page, const struct scenario_result *scenario);
void add_process_tables(struct page *page, const struct scenario_result *scenario);
/* Leaves out each result that a later one, with the same label and hardware, covers whole. */
result_list latest_of_each_host(struct pool *pool, result_list results);
/* Hosts side by side, and each one's trend. */
void add_hosts(struct page *page, result_list results, result_list latest);
/* NULL if there is none. */
const struct scenario_result *scenario_named(const struct result *result, const char *name);
const struct variant_result *variant_in(const struct result *result, const char *scenario,
                                        const char *variant);

void add_observer_plots(struct page *page, const struct scenario_result *scenario);
void add_observer_tables(struct page *page, const struct observers_result *observers,
                         const struct scenario_result *scenario);
/* A log2 histogram of nanoseconds, as percentages. */
void add_log2_series(struct plot *plot, struct series *series, number_list counts);
struct estimate estimate_times(struct estimate estimate, double factor);
struct estimate time_score(const struct variant_result *variant, enum score score);

void add_work_tables(struct page *page, const struct result *result,
                     const struct scenario_result *scenario);
/* What is to blame for the cache lines that move. If it is `brief`, the worst of each variant. */
void add_moves_table(struct page *page, const struct scenario_result *scenario, bool brief);
/* The conclusions of `explain`, and a gate's likeliest causes. */
void add_explanations(struct page *page, const struct result *result, const char *prefix);
/* How far a regression's causes go; NULL if there is nothing to explain. */
const char *gate_explanation(struct pool *pool, const struct result *result);
/* As in "bpf_ktime_get_ns at probe.c:7: 1.000 to 2.000 a call". */
const char *cause_sentence(struct pool *pool, const struct cause *cause);
