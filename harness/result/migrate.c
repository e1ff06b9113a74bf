#include "result/migrate.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static double number_at(json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* The first release kept two totals for a slot, where later ones keep a component for each part. */
static void give_components(json_t *slot)
{
    if (json_object_get(slot, "components"))
        return;
    json_t *components =
        json_pack("[{s:s, s:f, s:f}, {s:s, s:f}]", "name", "(switch program)", "ns",
                  number_at(slot, "run_time_ns"), "calls", number_at(slot, "run_cnt"), "name",
                  "(other programs)", "ns", number_at(slot, "other_time_ns"));
    json_object_set_new(slot, "components", components);
}

static bool was_side_by_side(json_t *scenario)
{
    size_t index = 0;
    size_t scored = 0;
    json_t *variant = NULL;
    json_array_foreach(json_object_get(scenario, "variants"), index, variant)
        scored += json_is_object(json_object_get(variant, "error")) ||
                  json_is_object(json_object_get(variant, "error_by_cgroup"));

    bool is_replay = json_is_object(json_object_get(scenario, "timeline"));
    bool isolated = json_is_true(json_object_get(json_object_get(scenario, "resolved"), "isolate"));
    return scored > 1 && !is_replay && !isolated;
}

/* What follows `start` in the text; NULL if the text is NULL or begins otherwise. */
static const char *after(const char *text, const char *start)
{
    return text && start && text_starts(text, start) ? text + strlen(start) : NULL;
}

static void set_percent(json_t *conditions, const char *key, const char *percent)
{
    if (percent)
        json_object_set_new(conditions, key, json_real(strtod(percent, NULL) / 100));
}

static void set_programs(json_t *conditions, const char *names)
{
    json_t *programs = json_array();
    for (const char *name = names; *name; name += strspn(name, ", ")) {
        size_t length = strcspn(name, ",");
        json_array_append_new(programs, json_stringn(name, length));
        name += length;
    }
    json_object_set_new(conditions, "other_programs", programs);
}

/* Schema 1 has these facts only as warnings, in the words of the releases that wrote it. */
static void read_warning(json_t *scenario, const char *warning)
{
    json_t *conditions = json_object_get(scenario, "conditions");
    const char *name = json_string_value(json_object_get(scenario, "name"));
    const char *said = after(after(warning, name), ": ");
    if (after(said, "the online CPUs changed"))
        json_object_set_new(conditions, "cpus_changed", json_true());
    set_percent(conditions, "background_fraction",
                after(said, "background load: other processes used "));
    set_percent(conditions, "stolen_fraction", after(said, "stolen time: the hypervisor took "));
    const char *programs =
        after(said, "another program is attached to sched_switch, and slows every switch: ");
    if (programs)
        set_programs(conditions, programs);

    size_t index = 0;
    json_t *counter = NULL;
    json_array_foreach(json_object_get(scenario, "counter_details"), index, counter)
        if (after(after(said, json_string_value(json_object_get(counter, "name"))), " ran ") &&
            strstr(said, "on one CPU"))
            json_object_set_new(counter, "uneven", json_true());
}

static void scenario_from_schema_1(json_t *scenario, json_t *warnings)
{
    size_t index = 0;
    json_t *slot = NULL;
    json_array_foreach(json_object_get(scenario, "slots"), index, slot)
        give_components(slot);

    bool has_pmu = text_equal(json_string_value(json_object_get(scenario, "counters")), "hardware");
    json_object_set_new(
        scenario, "conditions",
        json_pack("{s:b, s:b}", "side_by_side", was_side_by_side(scenario), "has_pmu", has_pmu));

    json_t *warning = NULL;
    json_array_foreach(warnings, index, warning)
        read_warning(scenario, json_string_value(warning));
}

/* Schema 1 had one field for reasons, caveats and excuses. Each check's note keeps its words. */
static void move_cause(json_t *check)
{
    static const struct {
        const char *cause;
        const char *key;
        const char *code;
    } moves[] = {
        {"emulated", "stopped_by", "emulated"},
        {"suspect truth", "stopped_by", "suspect_truth"},
        {"uninformative", "stopped_by", "uninformative"},
        {"unchanged", "excuse", "same_code"},
        {"minor", "excuse", "minor_part"},
        {"uneven", "detail", "the long slots differ, and they decide"},
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (text_equal(json_string_value(json_object_get(check, "cause")), moves[i].cause)) {
            json_object_set_new(check, moves[i].key, json_string(moves[i].code));
            json_object_del(check, "cause");
        }
    }
}

/* An advisory check that was inconclusive held up nothing, though no rule need have said why. */
static void check_from_advisory(json_t *check)
{
    bool was_open =
        text_equal(json_string_value(json_object_get(check, "verdict")), "inconclusive");
    move_cause(check);
    if (json_is_true(json_object_get(check, "accepted")))
        json_object_set_new(check, "excuse", json_string("accepted"));

    if (was_open && json_is_true(json_object_get(check, "advisory")))
        json_object_set_new(check, "verdict", json_string("excused"));
    else
        json_object_del(check, "excuse");
}

void migrate_json(json_t *result, double schema)
{
    size_t index = 0;
    json_t *scenario = NULL;
    json_t *check = NULL;
    json_array_foreach(json_object_get(json_object_get(result, "gate"), "checks"), index, check)
        if (json_object_get(check, "advisory"))
            check_from_advisory(check);
    if (schema >= 2)
        return;
    json_array_foreach(json_object_get(result, "scenarios"), index, scenario)
        scenario_from_schema_1(scenario, json_object_get(result, "warnings"));
}
