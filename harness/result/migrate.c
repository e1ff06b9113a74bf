#include "result/migrate.h"

#include "base/text.h"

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

static void scenario_from_schema_1(json_t *scenario)
{
    size_t index = 0;
    json_t *slot = NULL;
    json_array_foreach(json_object_get(scenario, "slots"), index, slot)
        give_components(slot);

    bool has_pmu = text_equal(json_string_value(json_object_get(scenario, "counters")), "hardware");
    json_object_set_new(
        scenario, "conditions",
        json_pack("{s:b, s:b}", "side_by_side", was_side_by_side(scenario), "has_pmu", has_pmu));
}

void migrate_json(json_t *result, double schema)
{
    size_t index = 0;
    json_t *scenario = NULL;
    if (schema >= 2)
        return;
    json_array_foreach(json_object_get(result, "scenarios"), index, scenario)
        scenario_from_schema_1(scenario);
}
