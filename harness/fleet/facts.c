#include "fleet/facts.h"

#include "base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

/* Their values are hashes, which would say nothing. */
#define WORKLOADS "the scenario's workloads"
#define SETTINGS "the scenario's settings"

static const char *digest_of(struct pool *pool, const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    uint64_t hash = text_hash(0, text ? text : "");
    free(text);
    return pool_printf(pool, "%" PRIx64, hash);
}

const char *facts_scenario_name(struct pool *pool, const struct scenario_result *scenario)
{
    return scenario->timeline.source && !isnan(scenario->timeline.phases)
               ? pool_printf(pool, "%s, replayed", scenario->name)
               : scenario->name;
}

static void add_scenario(struct pool *pool, fact_list *facts,
                         const struct scenario_result *scenario)
{
    const char *name = facts_scenario_name(pool, scenario);
    /* Else 3 and 3.0 would differ. */
    json_t *settings =
        json_loads(scenario->resolved ? scenario->resolved : "{}", JSON_DECODE_INT_AS_REAL, NULL);
    PUSH(pool, *facts,
         (struct fact){name, NULL, WORKLOADS,
                       digest_of(pool, json_object_get(settings, "workloads"))});
    json_object_del(settings, "workloads");
    json_object_del(settings, "variants");
    json_object_del(settings, "budgets");
    PUSH(pool, *facts, (struct fact){name, NULL, SETTINGS, digest_of(pool, settings)});
    json_decref(settings);

    PUSH(pool, *facts, (struct fact){name, NULL, "counters", scenario->counters});
    EACH(variant, scenario->variants) {
        PUSH(pool, *facts, (struct fact){name, variant->name, "spec", variant->spec});
        PUSH(pool, *facts,
             (struct fact){name, variant->name, "object's hash",
                           variant->sha256 ? pool_printf(pool, "%.12s", variant->sha256) : NULL});
    }
}

fact_list facts_of(struct pool *pool, const struct result *result)
{
    const struct host_facts *host = &result->host;
    const char *const whole_run[][2] = {
        {"revision", result->revision},
        {"kernel", host->kernel},
        {"CPU", host->cpu},
        {"allowed CPUs", host->cpus_allowed},
        {"governor", host->governor},
        {"virtualisation", host->virtualisation},
        {"switchmark", result->version},
    };
    fact_list facts = {0};
    for (size_t i = 0; i < COUNT_OF(whole_run); i++)
        PUSH(pool, facts, (struct fact){.what = whole_run[i][0], .value = whole_run[i][1]});
    EACH(scenario, result->scenarios)
        add_scenario(pool, &facts, scenario);
    return facts;
}

static const char *stated(const char *value)
{
    return value ? value : "not stated";
}

text_list facts_changed(struct pool *pool, const struct night *before, const struct night *after,
                        const struct track *track)
{
    text_list changes = {0};
    EACH(new, after->facts) {
        if ((new->scenario && !text_equal(new->scenario, track->scenario)) ||
            (new->variant && !text_equal(new->variant, track->variant)))
            continue;
        EACH(old, before->facts) {
            if (!text_equal(old->what, new->what) || !text_same(old->scenario, new->scenario) ||
                !text_same(old->variant, new->variant) || text_same(old->value, new->value))
                continue;
            if (text_equal(new->what, WORKLOADS) || text_equal(new->what, SETTINGS))
                PUSH(pool, changes, new->what);
            else
                PUSH(pool, changes,
                     pool_printf(pool, "%s: %s, then %s", new->what, stated(old->value),
                                 stated(new->value)));
        }
    }
    return changes;
}
