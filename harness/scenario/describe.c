#include "scenario/describe.h"

#include "base/text.h"
#include "result/fields.h"
#include "subject/object/roles.h"

static void add_notes(struct pool *pool, const struct variant_spec *spec,
                      struct variant_result *variant)
{
    if (spec->why_no_totals)
        result_note(pool, &variant->notes,
                    "No error figures: %s. With no reader, its CPU fraction is a lower bound.",
                    spec->why_no_totals);
    EACH(note, spec->notes)
        result_note(pool, &variant->notes, "%s", *note);
    if (!spec->builtin)
        return;
    if (spec->builtin->time_from_scheduler)
        result_note(pool, &variant->notes,
                    "It reads the same kernel total as truth does, so in time it can show only "
                    "bookkeeping error.%s",
                    spec->builtin->time_only ? "" : " Its real test is the counters.");
    if (spec->builtin->embedded && !spec->builtin->on_switch)
        result_note(pool, &variant->notes, "It has no switch program, so no ns per call.");
    if (spec->builtin->interrupts)
        result_note(pool, &variant->notes,
                    "Its cost is a lower bound: the kernel's statistics leave out its interrupts. "
                    "Its slowdown has them.");
    if (spec->totals == TOTALS_PROCFS)
        result_note(pool, &variant->notes,
                    "It has no BPF program and no counters. Its cost is its reader's CPU time.");
}

/* Until the cost pass has seen it called, an attached program's state is not known. */
static void add_programs(struct pool *pool, const struct variant_spec *spec,
                         struct variant_result *variant)
{
    EACH(program, spec->programs) {
        struct program_result *out = ADD_BLANK(pool, variant->programs, program_shape);
        bool runs = roles_attaches(program) || text_equal(program->role, ROLE_TAIL_CALLED);
        out->name = program->name;
        out->hook = program->section;
        out->state = runs ? NULL : STATE_LEFT_OUT;
        out->reason = program->reason;
        out->role = program->role;
        out->fingerprint = program->fingerprint;
        out->defers_work = program->defers_work;
        if (runs && spec->path && program->hook.kind == HOOK_SAMPLE) {
            variant->cost.lower_bound = variant->can.in_interrupts = true;
            result_note(pool, &variant->notes,
                        "Its perf_event programs run on cpu-clock, at %d Hz on each CPU. The "
                        "kernel's statistics leave out those interrupts; its slowdown has them.",
                        SAMPLES_PER_S);
        }
        if (runs && program->defers_work) {
            variant->cost.lower_bound = true;
            result_note(pool, &variant->notes,
                        "Its cost is a lower bound: the kernel's statistics leave out its timers. "
                        "Its slowdown has only those that fire within a slot of a fresh load.");
        }
    }
    if (spec->programs.count)
        variant->largest_map_entries = spec->largest_map_entries;
}

static void describe_agent(struct pool *pool, const struct variant_spec *spec,
                           struct variant_result *variant)
{
    const struct agent_spec *agent = spec->agent;
    variant->kind = KIND_AGENT;
    variant->agent.name = agent->name;
    variant->agent.interleaved = !agent_is_deployed(agent);
    variant->agent.setting = agent_setting(pool, agent, spec->value);
    variant->agent.by_cgroup = agent->metrics.key == KEY_CGROUP;
    variant->agent.split_only = agent->metrics.address.url && !agent->metrics.unit_ns;
    variant->origin =
        pool_printf(pool, "the agent %s, %s", agent->name,
                    agent_is_deployed(agent) ? "as it was deployed" : "started by switchmark");
    if (agent_is_deployed(agent))
        result_note(pool, &variant->notes,
                    "Its cost was not interleaved: it ran throughout, so it has no slowdown and no "
                    "start-up, and other variants were measured with it running.");
    if (!agent->metrics.address.url)
        result_note(pool, &variant->notes,
                    "No error figures: the scenario gives it no \"metrics\".");
    if (variant->agent.split_only)
        result_note(
            pool, &variant->notes,
            "Its figures are scored as a split alone. Where they are shown as time, they are "
            "scaled to the true total.");
}

static void add_measures(struct pool *pool, const struct scenario *scenario,
                         struct variant_result *variant)
{
    EACH(workload, scenario->workloads) {
        EACH(measure, workload->measures) {
            struct measure_result *out = ADD_BLANK(pool, variant->measures, measure_shape);
            out->name = measure->name;
            out->higher_is_better = measure->higher_is_better;
        }
    }
}

static void describe_variant(struct pool *pool, const struct scenario *scenario,
                             const struct variant_spec *spec, struct variant_result *variant)
{
    const struct variant_spec *baseline = scenario_baseline(scenario, spec);
    variant->name = spec->name;
    variant->spec = spec->stands_for;
    variant->baseline = baseline ? baseline->name : NULL;
    variant->scale = spec->scale;
    variant->counter_scale = spec->counter_scale;
    variant->rate = spec->rate;
    variant->kepler_rate = spec->is_kepler ? spec->rate : NAN;
    variant->can = (struct capabilities){
        .countable = !spec->agent,
        .drains_itself = spec->agent != NULL,
        .has_other_users = !spec->builtin,
        .in_interrupts = spec->builtin && spec->builtin->interrupts,
    };
    if (spec->agent) {
        describe_agent(pool, spec, variant);
    } else if (!spec->builtin) {
        variant->kind = "object";
        variant->origin =
            pool_printf(pool, "%san object%s",
                        spec->program ? pool_printf(pool, "program %s of ", spec->program) : "",
                        spec->is_kepler ? " with Kepler's layout" : "");
        variant->sha256 = spec->sha256;
        variant->cost.lower_bound = spec->totals == TOTALS_NONE;
    } else {
        variant->kind = spec->builtin->models ? "model" : "own";
        variant->origin = spec->builtin->models
                              ? pool_printf(pool, "our model of %s", spec->builtin->models)
                              : "switchmark's own";
        variant->cost.lower_bound = spec->builtin->interrupts;
    }
    add_programs(pool, spec, variant);
    add_notes(pool, spec, variant);
    if (scenario->passes[PASS_MEASURES])
        add_measures(pool, scenario, variant);
}

struct scenario_result *describe_scenario(struct pool *pool, struct result *result,
                                          const struct scenario *scenario, const char *counter_set,
                                          event_list counted)
{
    struct scenario_result *out = ADD_BLANK(pool, result->scenarios, scenario_shape);
    const char *reference = describe_reference(scenario) == SIZE_MAX
                                ? "exact"
                                : scenario->variants.items[describe_reference(scenario)].name;
    out->name = scenario->name;
    out->description = scenario->description;
    out->counters = counter_set;
    out->rates_from = scenario->rates_from;
    out->resolved = scenario_resolved(pool, scenario);
    out->interval_ns = (double)scenario->interval_ns;
    EACH(workload, scenario->workloads)
        if (workload->container.name)
            PUSH(pool, out->containers, workload->container.name);
    PUSH(pool, out->metrics, TIME_METRIC);
    EACH(event, counted) {
        const char *name = pool_strdup(pool, event->name);
        PUSH(pool, out->metrics, name);
        PUSH(pool, out->counter_details,
             (struct counter_result){name, event->truth == TRUTH_EXACT ? reference : "kernel", NAN,
                                     NAN, NAN, false});
    }
    EACH(spec, scenario->variants) {
        struct variant_result *variant = ADD_BLANK(pool, out->variants, variant_shape);
        describe_variant(pool, scenario, spec, variant);
        variant->unreadable = spec->why_no_totals;
        for (size_t metric = 0; metric < out->metrics.count; metric++)
            if (spec_attributes(spec, metric) && !variant->agent.by_cgroup)
                PUSH(pool, variant->bills, out->metrics.items[metric]);
        if (spec_bills_cgroups(spec))
            PUSH(pool, variant->bills, BILLS_CGROUP);
    }
    return out;
}

static size_t position_of(const struct scenario *scenario, const char *builtin_name)
{
    EACH(spec, scenario->variants)
        if (spec_is(spec, builtin_name))
            return (size_t)(spec - scenario->variants.items);
    return SIZE_MAX;
}

size_t describe_reference(const struct scenario *scenario)
{
    return position_of(scenario, "exact");
}

bool describe_needs_reference(event_list counted)
{
    EACH(event, counted)
        if (event->truth == TRUTH_EXACT)
            return true;
    return false;
}

bool describe_add_reference(struct pool *pool, struct scenario *scenario, event_list counted,
                            struct error *err)
{
    return !describe_needs_reference(counted) || describe_reference(scenario) != SIZE_MAX ||
           spec_parse(pool, "exact", NULL, NULL, ADD(pool, scenario->variants), err);
}

struct scoring *describe_scorings(struct pool *pool, const struct scenario *scenario,
                                  event_list counted, const bool *chosen)
{
    struct scoring *scorings = NEW_ARRAY(pool, struct scoring, scenario->variants.count);
    for (size_t i = 0; i < scenario->variants.count; i++) {
        const struct variant_spec *spec = &scenario->variants.items[i];
        const struct variant_spec *baseline = scenario_baseline(scenario, spec);
        struct scoring *scoring = &scorings[i];
        for (size_t metric = 0; metric <= counted.count; metric++) {
            scoring->attributes[metric] = chosen[i] && spec_attributes(spec, metric);
            scoring->is_truth[metric] = metric && i == describe_reference(scenario) &&
                                        counted.items[metric - 1].truth == TRUTH_EXACT;
        }
        bool mirrors = spec->builtin && scenario->by_thread &&
                       (spec->totals == TOTALS_HASH || spec->totals == TOTALS_CPU_TABLES);
        bool serves_threads = spec->agent && spec->agent->metrics.key == KEY_THREAD;
        scoring->by_thread = spec->totals == TOTALS_TASK_STORAGE ||
                             spec->layout.owner == OWNER_TID || mirrors || serves_threads;
        scoring->has_standard_error = spec_is(spec, "paired");
        scoring->probe = position_of(scenario, "probe");
        if (scoring->probe == SIZE_MAX && baseline)
            scoring->probe = (size_t)(baseline - scenario->variants.items);
    }
    return scorings;
}

static void log_as_truth(struct charge_log *log, event_list counted, struct charge charge)
{
    bool needed = false;
    charge.values[0] = 0;
    for (size_t i = 0; i < counted.count; i++) {
        if (counted.items[i].truth == TRUTH_EXACT)
            needed = true;
        else
            charge.values[1 + i] = 0;
    }
    if (needed)
        charge_log_add(log, TRUTH_COLUMN, &charge);
}

void describe_log_charges(struct charge_log *log, const struct scenario *scenario,
                          event_list counted, size_t variant, charge_list charges,
                          const double *scales)
{
    bool is_reference = variant == describe_reference(scenario);
    EACH(unscaled, charges) {
        struct charge charge = *unscaled;
        for (size_t counter = 0; scales && counter < counted.count; counter++)
            charge.values[1 + counter] *= scales[counter];
        charge_log_add(log, VARIANT_COLUMN(variant), &charge);
        if (is_reference)
            log_as_truth(log, counted, charge);
    }
}
