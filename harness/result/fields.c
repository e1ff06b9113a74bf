#include "result/fields.h"

#include "result/field_rows.h"

#include <string.h>

// clang-format off
#define OWNER struct estimate
static const struct shape estimate = {OBJECT(
    FIELD(value, number), FIELD(low, number), FIELD(high, number),
    IF_ANY(samples, LIST_OF(number))
), .nullable = true, .one_line = true};
#undef OWNER

#define OWNER struct metric_error
const struct shape metric_error_shape = {OBJECT(FIGURES(HOME_ERROR))};
#undef OWNER

#define OWNER struct window_error
const struct shape window_error_shape = {OBJECT(
    FIELD(window_ns, number), FIELD(wape, estimate), FIELD(share, estimate)
), .one_line = true};
#undef OWNER

#define OWNER struct cost
static const struct shape cost = {OBJECT(
    FIELD(run_time_ns, number), KEY("run_cnt", run_count, number), FIELD(recursion_misses, number),
    FIGURES(HOME_COST), FIELD(lower_bound, boolean)
), .nullable = true};
#undef OWNER

#define OWNER struct slowdown
static const struct shape slowdown = {OBJECT(FIGURES(HOME_SLOWDOWN)), .nullable = true};
#undef OWNER

#define OWNER struct measure_result
const struct shape measure_shape = {OBJECT(
    FIELD(unit, text), FIELD(higher_is_better, boolean), FIGURES(HOME_MEASURE)
)};
#undef OWNER

#define OWNER struct cpu_histogram
static const struct shape cpu_histogram = {OBJECT(
    FIELD(cpu, integer), FIELD(p50_ns, number), FIELD(p99_ns, number),
    FIELD(log2_counts, LIST_OF(number))
), .one_line = true};
#undef OWNER

#define OWNER struct call_histogram
static const struct shape call_histogram = {OBJECT(
    FIGURES(HOME_HISTOGRAM), FIELD(cpus, LIST_OF(cpu_histogram))
), .nullable = true};
#undef OWNER

#define OWNER struct replay_work
static const struct shape work = {OBJECT(FIGURES(HOME_REPLAY)), .nullable = true, .one_line = true};
#undef OWNER

#define OWNER struct line_moves
static const struct shape line_moves = {OBJECT(REQUIRED(name, text), FIELD(lines, number)), .one_line = true};
#undef OWNER

#define OWNER struct failure
const struct shape failure_shape = {OBJECT(
    REQUIRED(operation, text), REQUIRED(cause, text), FIELD(count, number)
), .one_line = true};
#undef OWNER

#define PLACE_FIELDS \
    KEY("file", place.file, text), KEY("line", place.line, integer), KEY("text", place.text, text)

#define OWNER struct line_work
static const struct shape line_work = {OBJECT(
    PLACE_FIELDS, FIELD(instructions, number), FIELD(kept, number), FIELD(reached, number)
), .one_line = true};
#undef OWNER

#define OWNER struct call_work
static const struct shape call_work = {OBJECT(
    REQUIRED(helper, text), FIELD(map, text), FIELD(calls, number), FIELD(failures, number),
    PLACE_FIELDS
), .one_line = true};
#undef OWNER

#define OWNER struct program_work
static const struct shape program_work = {OBJECT(
    FIELD(runs, number), FIGURES(HOME_PROGRAM_WORK),
    FIELD(had_effect, boolean), FIELD(missed_work, boolean), FIELD(lines, LIST_OF(line_work)),
    FIELD(calls, LIST_OF(call_work))
), .nullable = true};
#undef OWNER

#define OWNER struct program_size
static const struct shape program_size = {OBJECT(
    FIELD(instructions, number), FIELD(verified_instructions, number), FIELD(jited_bytes, number),
    FIELD(stack_bytes, number)
), .nullable = true, .one_line = true};
#undef OWNER

#define OWNER struct map_result
static const struct shape map_result = {OBJECT(
    REQUIRED(name, text), REQUIRED(type, text), FIELD(key_bytes, number),
    FIELD(value_bytes, number), FIELD(max_entries, number), FIELD(bytes, number),
    FIELD(written, number), FIELD(most_entries, number), FIELD(growth, number)
), .one_line = true};
#undef OWNER

#define OWNER struct work_sample
static const struct shape work_sample = {OBJECT(
    FIELD(block, integer), REQUIRED(variant, text), REQUIRED(program, text), FIELD(wall_ns, number),
    FIELD(runs, number), FIELD(instructions, number), FIELD(helper_calls, number),
    FIELD(weighted, number)
), .one_line = true};
#undef OWNER

#define OWNER struct price
static const struct shape price = {OBJECT(
    REQUIRED(helper, text), FIELD(map_type, text), FIELD(ns, number)
), .one_line = true};
#undef OWNER

#define OWNER struct cause
static const struct shape cause = {OBJECT(
    FIELD(scenario, text), REQUIRED(program, text), FIELD(helper, text), PLACE_FIELDS,
    FIELD(before, number), FIELD(after, number), FIELD(ns, number)
), .one_line = true};
#undef OWNER

#define OWNER struct program_result
const struct shape program_shape = {OBJECT(
    REQUIRED(name, text), REQUIRED(hook, text), FIELD(state, text), FIELD(reason, text),
    FIELD(role, text), FIELD(fingerprint, text), FIELD(defers_work, boolean),
    FIGURES(HOME_PROGRAM), FIELD(work, program_work),
    FIELD(not_counted, text), FIELD(size, program_size)
)};
#undef OWNER

#define OWNER struct agent_result
static const struct shape agent = {OBJECT(
    FIELD(name, text), FIELD(interleaved, boolean), FIELD(setting, text), FIELD(by_cgroup, boolean),
    FIELD(split_only, boolean), FIGURES(HOME_AGENT), FIELD(processes, number),
    FIELD(other_programs, LIST_OF(text)), FIELD(falls, number), FIELD(failure, text)
), .nullable = true};
#undef OWNER

#define OWNER struct variant_result
const struct shape variant_shape = {OBJECT(
    REQUIRED(name, text), FIELD(spec, text), FIELD(kind, text), FIELD(origin, text),
    FIELD(sha256, text),
    FIELD(baseline, text), FIELD(rate, number), FIELD(kepler_rate, number), FIELD(scale, number),
    FIELD(counter_scale, number), FIELD(bills, LIST_OF(text)), FIELD(unreadable, text),
    FIELD(notes, LIST_OF(text)), FIELD(agent, agent), FIELD(cost, cost),
    FIELD(programs, LIST_OF(program_shape)), FIELD(maps, LIST_OF(map_result)),
    FIELD(largest_map_entries, number), FIELD(slowdown, slowdown),
    FIELD(measures, DICTIONARY_OF(measure_shape)), FIELD(histogram, call_histogram),
    FIELD(work, work), IF_ANY(moves, LIST_OF(line_moves)), FIELD(failures, LIST_OF(failure_shape)),
    KEY("error", errors[SCOPE_PROCESS], DICTIONARY_OF(metric_error_shape)),
    KEY("error_vs_probe", errors[SCOPE_VS_PROBE], DICTIONARY_OF(metric_error_shape)),
    KEY("error_by_thread", errors[SCOPE_THREAD], DICTIONARY_OF(metric_error_shape)),
    KEY("error_by_cgroup", errors[SCOPE_CGROUP], DICTIONARY_OF(metric_error_shape)),
    KEY("error_by_interval", errors[SCOPE_INTERVAL], DICTIONARY_OF(metric_error_shape)),
    KEY("error_by_window", windows, LIST_OF(window_error_shape)), FIGURES(HOME_VARIANT)
)};
#undef OWNER

#define OWNER struct component
static const struct shape component = {OBJECT(
    REQUIRED(name, text), FIELD(ns, number), FIELD(calls, number)
), .one_line = true};
#undef OWNER

#define OWNER struct slot
static const struct shape slot = {OBJECT(
    KEY("round", block, integer), FIELD(position, integer), REQUIRED(variant, text),
    FIELD(wall_ns, number), FIELD(run_time_ns, number), KEY("run_cnt", run_count, number),
    FIELD(recursion_misses, number), FIELD(too_few_calls, boolean),
    FIELD(buffer_full, boolean), FIELD(overran, boolean),
    FIELD(progress, number), FIELD(switches, number),
    FIELD(workload_cpu_ns, number), FIELD(components, LIST_OF(component))
), .one_line = true};
#undef OWNER

#define OWNER struct long_lived_slot
static const struct shape long_lived_slot = {OBJECT(
    FIELD(load, integer), FIELD(alone, boolean), REQUIRED(slot, slot)
), .one_line = true};
#undef OWNER

#define OWNER struct drain
static const struct shape drain = {OBJECT(
    REQUIRED(variant, text), FIELD(wall_ns, number), FIELD(ns, number)
), .one_line = true};
#undef OWNER

#define OWNER struct slowdown_slot
static const struct shape slowdown_slot = {OBJECT(
    KEY("round", block, integer), FIELD(variant, text), FIELD(against, text), FIELD(slots, number),
    FIELD(wall_ns, number), FIELD(progress, number), FIELD(switches, number), FIELD(cpu_ns, number)
), .one_line = true};
#undef OWNER

#define OWNER struct reading_row
static const struct shape reading_row = {OBJECT(
    KEY("round", block, integer), FIELD(variant, text), REQUIRED(measure, text),
    FIELD(value, number), FIELD(resolution, number), FIELD(unit, text)
), .one_line = true};
#undef OWNER

#define OWNER struct process_row
static const struct shape process_row = {OBJECT(
    FIELD(round, integer), FIELD(pid, integer), FIELD(start_ns, integer), REQUIRED(comm, text),
    FIELD(workload, integer), FIELD(cgroup, text), KEY("true", truth, values),
    FIELD(attributed, LIST_OF(values))
), .one_line = true};
#undef OWNER

#define OWNER struct cgroup_row
static const struct shape cgroup_row = {OBJECT(
    FIELD(round, integer), FIELD(name, text), KEY("true", truth, values),
    FIELD(attributed, LIST_OF(values))
), .one_line = true};
#undef OWNER

#define OWNER struct precision
static const struct shape precision = {OBJECT(
    FIELD(target, number), FIELD(widest, number), FIELD(variant, text), FIELD(metric, text),
    FIELD(reached, boolean)
), .nullable = true, .one_line = true};
#undef OWNER

#define OWNER struct load_point
static const struct shape load_point = {OBJECT(
    FIELD(end_ns, number), FIELD(true_ns, number), FIELD(attributed_ns, LIST_OF(number))
), .one_line = true};
#undef OWNER

#define OWNER struct round_result
const struct shape round_shape = {OBJECT(
    FIELD(round, integer), FIELD(wall_ns, number), FIELD(cpu_ns, number),
    FIELD(cross_check_ns, number), FIELD(largest_share, number), FIELD(dynamic_joules, number),
    FIELD(harness_cpu_ns, number), KEY("background_true", background_truth, values),
    FIELD(background_attributed, LIST_OF(values)), FIELD(load, LIST_OF(load_point))
)};
#undef OWNER

#define OWNER struct truth
static const struct shape truth = {OBJECT(
    FIELD(cpu_ns, number), FIELD(cross_check_ns, number), FIELD(cross_check, text),
    FIELD(background_ns, number), FIELD(suspect, boolean), FIELD(lost_events, boolean),
    FIELD(disagrees, boolean)
)};
#undef OWNER

#define OWNER struct counter_result
static const struct shape counter_result = {OBJECT(
    REQUIRED(name, text), FIELD(scored_against, text), FIELD(running_fraction, number),
    FIELD(exact_total, number), FIELD(inherited_total, number), FIELD(uneven, boolean)
), .one_line = true};
#undef OWNER

#define OWNER struct timeline_result
static const struct shape timeline = {OBJECT(
    FIELD(source, text), FIELD(switches, number), FIELD(dropped, number),
    FIELD(slice_log2_counts, LIST_OF(number)), FIELD(count, number), FIELD(phases, number),
    FIELD(program_ns, number)
), .nullable = true};
#undef OWNER

#define OWNER struct conditions
static const struct shape conditions = {OBJECT(
    FIELD(side_by_side, boolean), FIELD(has_pmu, boolean), FIELD(kepler_reads_in_vain, boolean),
    FIELD(cpus_changed, boolean), FIELD(background_fraction, number), FIELD(stolen_fraction, number),
    FIELD(other_programs, LIST_OF(text))
), .one_line = true};
#undef OWNER

#define OWNER struct scenario_result
const struct shape scenario_shape = {OBJECT(
    REQUIRED(name, text), FIELD(description, text), FIELD(complete, boolean),
    FIELD(counters, text), FIELD(rates_from, text), FIELD(resolved, json), FIELD(cpus, number),
    FIELD(interval_ns, number), FIELD(switches_per_s, number), FIELD(lost_switches, number),
    FIELD(harness_cpu_fraction, number), FIELD(conditions, conditions),
    FIELD(until_decided, boolean), FIELD(truth, truth), FIELD(informative, boolean),
    FIELD(notes, LIST_OF(text)), FIELD(metrics, LIST_OF(text)), IF_ANY(judged_counters, LIST_OF(text)),
    IF_ANY(containers, LIST_OF(text)),
    FIELD(counter_details, LIST_OF(counter_result)), REQUIRED(variants, LIST_OF(variant_shape)),
    FIELD(observers, observers_shape), FIELD(timeline, timeline), FIELD(slots, LIST_OF(slot)),
    FIELD(long_lived_slots, LIST_OF(long_lived_slot)), FIELD(drains, LIST_OF(drain)),
    FIELD(work_samples, LIST_OF(work_sample)), FIELD(prices, LIST_OF(price)),
    FIELD(slowdown_slots, LIST_OF(slowdown_slot)), FIELD(readings, LIST_OF(reading_row)),
    FIELD(rounds, LIST_OF(round_shape)),
    FIELD(processes, LIST_OF(process_row)), FIELD(cgroups, LIST_OF(cgroup_row)),
    FIELD(precision, precision)
)};
#undef OWNER

#define OWNER struct host_facts
static const struct shape host = {OBJECT(
    FIELD(kernel, text), FIELD(architecture, text), FIELD(cpu, text), FIELD(cpus, number),
    FIELD(cpus_possible, number), FIELD(cpus_online, text), FIELD(cpus_allowed, text),
    FIELD(governor, text), FIELD(virtualisation, text), FIELD(libbpf, text)
)};
#undef OWNER

#define OWNER struct check
const struct shape check_shape = {OBJECT(
    REQUIRED(name, text), FIELD(scenario, text), FIELD(where, text),
    REQUIRED(verdict, CODE_OF(verdict_names)), FIELD(unit, text),
    FIELD(value, number), FIELD(low, number), FIELD(high, number), FIELD(limit, number),
    FIELD(at_least, boolean), FIELD(note, text), FIELD(kind, CODE_OF(check_kind_names)),
    FIELD(figure, text), FIELD(variant, text), FIELD(about, text),
    KEY("cause", reason, CODE_OF(reason_names)), FIELD(stopped_by, CODE_OF(caveat_names)),
    FIELD(excuse, CODE_OF(excuse_names)), FIELD(detail, text), FIELD(per, text),
    FIELD(long_lived, boolean), FIELD(calls, number), FIELD(before, number), FIELD(after, number),
    FIELD(change_ns, estimate)
), .one_line = true};
#undef OWNER

#define OWNER struct gate
static const struct shape gate = {OBJECT(
    REQUIRED(verdict, CODE_OF(verdict_names)), FIELD(summary, text),
    FIELD(losses, LIST_OF(text)), FIELD(undecided, LIST_OF(text)), FIELD(gains, LIST_OF(text)),
    FIELD(excused, LIST_OF(text)), FIELD(remedies, LIST_OF(text)), FIELD(notes, LIST_OF(text)),
    FIELD(base, text), FIELD(candidate, text),
    FIELD(identical, boolean), FIELD(resolves, number), FIELD(checks, LIST_OF(check_shape)),
    FIELD(by, text), FIELD(causes, LIST_OF(cause)), FIELD(explanation, text)
), .nullable = true};
#undef OWNER

#define OWNER struct agent_advice
static const struct shape agent_advice = {OBJECT(
    REQUIRED(agent, text), FIELD(setting, text)
), .one_line = true};
#undef OWNER

#define OWNER struct caveat
static const struct shape caveat = {OBJECT(
    FIELD(code, CODE_OF(caveat_names)), FIELD(scenario, name_of), FIELD(variant, name_of),
    FIELD(about, text), FIELD(amount, number)
), .one_line = true};
#undef OWNER

#define OWNER struct standing
static const struct shape standing = {OBJECT(
    FIELD(variant, name_of), FIELD(code, CODE_OF(standing_names)),
    FIELD(breadth, CODE_OF(breadth_names)), FIELD(scenario, name_of), FIELD(figure, name_of),
    FIELD(metric, text), FIELD(evidence, estimate), FIELD(stopped_by, CODE_OF(caveat_names)),
    FIELD(worst_share, number), FIELD(idle_share, number), FIELD(needs_idle_setting, boolean),
    FIELD(cpu_fraction, number), FIELD(ns_per_call, number),
    FIELD(cost_stopped_by, CODE_OF(caveat_names)), FIELD(on_frontier, boolean)
), .nullable = true, .one_line = true};
#undef OWNER

#define OWNER struct choice
static const struct shape choice = {OBJECT(
    FIELD(code, CODE_OF(advice_names)), FIELD(stopped_by, CODE_OF(caveat_names)),
    FIELD(best, standing)
), .nullable = true};
#undef OWNER

#define OWNER struct recommendation
static const struct shape recommendation = {OBJECT(
    CONCLUDED(summary, text), CONCLUDED(details, LIST_OF(text)), FIELD(max_error, number),
    FIELD(by, text), CONCLUDED(variant, text), CONCLUDED(kepler_setting, text),
    CONCLUDED(overall, choice), CONCLUDED(for_time, choice), CONCLUDED(for_kepler, choice),
    CONCLUDED(agents, LIST_OF(agent_advice)), CONCLUDED(standings, LIST_OF(standing))
), .nullable = true};
#undef OWNER

#define OWNER struct result
const struct shape result_shape = {OBJECT(
    REQUIRED(schema, integer), FIELD(complete, boolean), FIELD(seed, integer),
    FIELD(version, text), FIELD(label, text), FIELD(revision, text),
    FIELD(started, text), FIELD(command, text),
    FIELD(stopped_by, text), FIELD(host, host), FIELD(warnings, LIST_OF(text)),
    CONCLUDED(caveats, LIST_OF(caveat)), FIELD(recommendation, recommendation),
    FIELD(gate, gate), IF_ANY(explains, LIST_OF(text)),
    REQUIRED(scenarios, LIST_OF(scenario_shape))
)};
#undef OWNER

// clang-format on

const struct field *field_next(struct field_walk *walk)
{
    for (; walk->row->key; walk->row++, walk->next_figure = 0) {
        if (walk->row->figures == HOME_NONE)
            return walk->row++;

        while (walk->next_figure < FIGURE_COUNT) {
            const struct figure *figure = &figures[walk->next_figure++];
            if (figure->home != walk->row->figures)
                continue;
            walk->of_figure =
                (struct field){.key = figure->key,
                               .offset = figure->offset,
                               .shape = figure->summary == SUMMARY_NONE ? &number : &estimate};
            return &walk->of_figure;
        }
    }
    return NULL;
}

static void mark_unmeasured(const struct shape *shape, char *value)
{
    if (shape->kind == SHAPE_NUMBER)
        *(double *)value = NAN;
    EACH_FIELD(field, shape)
        mark_unmeasured(field->shape, value + field->offset);
}

void *shape_blank(const struct shape *shape, void *value)
{
    mark_unmeasured(shape, memset(value, 0, shape->size));
    return value;
}
