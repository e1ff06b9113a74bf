#include "fleet/fleet.h"

#include "base/text.h"
#include "fleet/facts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The variant whose figures are being added. */
struct source {
    struct fleet *fleet;
    struct pool *scope;
    struct fleet_host *host;
    const struct result *result;
    const struct scenario_result *scenario;
    const char *scenario_name;
    const struct variant_result *variant;
    uint64_t key;
};

struct fleet *fleet_new(struct pool *pool)
{
    struct fleet *fleet = NEW(pool, struct fleet);
    fleet->pool = pool;
    return fleet;
}

double fleet_parse_time(const char *text)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    return text_equal(rest, "Z") ? (double)timegm(&parts) : NAN;
}

/* An unfinished copy must not take the place of the whole result. */
uint64_t fleet_identity(const struct result *result)
{
    SCOPED_POOL(pool);
    uint64_t hash = text_hash(0, result_host_name(pool, result));
    hash = text_hash(hash,
                     pool_printf(pool, "%s %" PRId64 " %d", result->started ? result->started : "",
                                 result->seed, result->complete));
    EACH(scenario, result->scenarios) {
        hash = text_hash(hash, scenario->name);
        EACH(variant, scenario->variants)
            hash = text_hash(hash, variant->name);
    }
    return hash;
}

/* Most texts are the same night after night, so each is kept once. */
static const char *kept(struct fleet *fleet, const char *text)
{
    if (!text)
        return NULL;
    uint64_t hash = text_hash(0, text);
    uint32_t position = index_get(&fleet->text_positions, hash, 0);
    if (position == INDEX_NONE) {
        position = (uint32_t)fleet->texts.count;
        index_put(fleet->pool, &fleet->text_positions, hash, 0, position);
        PUSH(fleet->pool, fleet->texts, pool_strdup(fleet->pool, text));
    }
    return fleet->texts.items[position];
}

static uint64_t key_of(const char *scenario, const char *variant)
{
    return text_hash(text_hash(0, scenario), variant);
}

static uint32_t subkey_of(const struct figure *figure, enum scope scope)
{
    return (uint32_t)(figure - figures) * SCOPE_COUNT + scope;
}

/*
 * Schema 2 changed how errors and the slowdown are measured. It changed cost and work only for a
 * host with no PMU, where Kepler's variants then had no counters.
 */
static uint32_t meaning_of(const struct source *source, const struct figure *figure)
{
    bool is_cost =
        figure->pass == PASS_COST || figure->pass == PASS_WORK || figure->pass == PASS_HISTOGRAM;
    if (is_cost && !source->variant->agent.name)
        return source->scenario->conditions.kepler_reads_in_vain;
    return source->result->schema >= 2;
}

static struct track *track_for(const struct source *source, const struct figure *figure,
                               struct figure_owner owner)
{
    struct fleet *fleet = source->fleet;
    struct fleet_host *host = source->host;
    const char *part = owner.program ? owner.program->name : owner.metric;
    bool is_time = figure->home == HOME_ERROR && text_equal(part, TIME_METRIC);
    uint64_t key = part && !is_time ? text_hash(source->key, part) : source->key;
    bool is_extra = figure->home == HOME_ERROR && owner.scope != result_main_scope(owner.variant);
    uint32_t subkey = subkey_of(figure, is_extra ? owner.scope : SCOPE_PROCESS);
    uint32_t position = index_get(&host->by_key, key, subkey);
    if (position != INDEX_NONE)
        return &host->tracks.items[position];

    index_put(fleet->pool, &host->by_key, key, subkey, (uint32_t)host->tracks.count);
    struct track *track = ADD(fleet->pool, host->tracks);
    *track = (struct track){kept(fleet, source->scenario_name), kept(fleet, owner.variant->name),
                            kept(fleet, owner.variant->baseline), figure,
                            .name = kept(fleet, figure_full_name(source->scope, figure, owner))};
    return track;
}

/* A ratio is only as sound as what it is over. */
static caveat_set caveats_for(const struct source *source, const struct figure *figure,
                              struct figure_owner owner)
{
    caveat_list all = source->result->caveats;
    caveat_set caveats = caveats_on(all, source->scenario, figure, owner);
    const struct variant_result *baseline =
        figure == &figures[FIGURE_COST_VS_PROBE]
            ? result_variant(source->scenario, owner.variant->baseline)
            : NULL;
    return baseline ? caveats |
                          caveats_on(all, source->scenario, figure, figure_owner_of(baseline, NULL))
                    : caveats;
}

static void add_point(const struct source *source, const struct figure *figure,
                      struct figure_owner owner)
{
    struct estimate estimate = figure_value(figure, owner);
    if (!isfinite((float)estimate.value) ||
        (figure->home == HOME_ERROR && owner.scope != SCOPE_PROCESS && owner.scope != SCOPE_CGROUP))
        return;
    caveat_set caveats = caveats_for(source, figure, owner);
    if (caveats && caveat_with(caveats, EFFECT_VOIDS))
        return;

    struct track *track = track_for(source, figure, owner);
    struct track_point point = {(float)estimate.value,      (float)estimate.low,
                                (float)estimate.high,       source->host->nights.count - 1,
                                meaning_of(source, figure), caveats != 0};
    /* A scenario may be in one result twice. */
    if (!track->points.count || track->points.items[track->points.count - 1].night != point.night)
        PUSH(source->fleet->pool, track->points, point);
}

static void add_points(struct source source)
{
    EACH(scenario, source.result->scenarios) {
        source.scenario = scenario;
        source.scenario_name = facts_scenario_name(source.scope, scenario);
        EACH(variant, scenario->variants) {
            source.variant = variant;
            source.key = key_of(source.scenario_name, variant->name);
            EACH_FIGURE(figure) {
                owner_list owners = figure_owners(source.scope, figure, variant);
                EACH(owner, owners)
                    add_point(&source, figure, *owner);
            }
        }
    }
}

static struct fleet_host *host_named(struct fleet *fleet, const char *name)
{
    uint32_t position = index_get(&fleet->by_name, text_hash(0, name), 0);
    if (position != INDEX_NONE)
        return &fleet->hosts.items[position];
    index_put(fleet->pool, &fleet->by_name, text_hash(0, name), 0, (uint32_t)fleet->hosts.count);
    struct fleet_host *host = ADD(fleet->pool, fleet->hosts);
    host->name = kept(fleet, name);
    return host;
}

bool fleet_add(struct fleet *fleet, const struct result *result, const char *path,
               struct error *err)
{
    SCOPED_POOL(scope);
    struct night night = {.time_s = fleet_parse_time(result->started),
                          .identity = fleet_identity(result),
                          .complete = result->complete,
                          .verdict = result->gate.verdict};
    if (isnan(night.time_s))
        return REJECT(err, "\"started\" is not a time in UTC");
    uint32_t earlier = index_get(&fleet->identities, night.identity, 0);
    if (earlier != INDEX_NONE)
        return REJECT(err, "it repeats %s",
                      fleet->paths.items[earlier] ? fleet->paths.items[earlier] : "another");

    night.path = path ? pool_strdup(fleet->pool, path) : NULL;
    night.started = kept(fleet, result->started);
    night.revision = kept(fleet, result->revision);
    night.kernel = kept(fleet, result->host.kernel);
    index_put(fleet->pool, &fleet->identities, night.identity, 0, (uint32_t)fleet->paths.count);
    PUSH(fleet->pool, fleet->paths, night.path);
    fact_list facts = facts_of(scope, result);
    EACH(fact, facts)
        PUSH(fleet->pool, night.facts,
             (struct fact){kept(fleet, fact->scenario), kept(fleet, fact->variant), fact->what,
                           kept(fleet, fact->value)});

    struct fleet_host *host = host_named(fleet, result_host_name(scope, result));
    PUSH(fleet->pool, host->nights, night);
    add_points((struct source){.fleet = fleet, .scope = scope, .host = host, .result = result});
    return true;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const struct fleet_host *)left)->name,
                      ((const struct fleet_host *)right)->name);
}

static int by_time(const void *left, const void *right, void *nights)
{
    uint32_t first = *(const uint32_t *)left;
    uint32_t second = *(const uint32_t *)right;
    double gap_s = ((const struct night *)nights)[first].time_s -
                   ((const struct night *)nights)[second].time_s;
    return gap_s != 0 ? (gap_s > 0) - (gap_s < 0) : (first > second) - (first < second);
}

static int by_night(const void *left, const void *right)
{
    return (int)((const struct track_point *)left)->night -
           (int)((const struct track_point *)right)->night;
}

static void sort_nights(struct fleet_host *host)
{
    SCOPED_POOL(pool);
    size_t count = host->nights.count;
    uint32_t *order = NEW_ARRAY(pool, uint32_t, count);
    uint32_t *ranks = NEW_ARRAY(pool, uint32_t, count);
    struct night *unsorted =
        memcpy(NEW_ARRAY(pool, struct night, count), host->nights.items, count * sizeof *unsorted);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_time, unsorted);
    for (uint32_t rank = 0; rank < count; rank++) {
        ranks[order[rank]] = rank;
        host->nights.items[rank] = unsorted[order[rank]];
    }

    EACH(track, host->tracks) {
        EACH(point, track->points)
            point->night = ranks[point->night];
        qsort(track->points.items, track->points.count, sizeof *track->points.items, by_night);
    }
}

void fleet_sort(struct fleet *fleet)
{
    if (fleet->hosts.count)
        qsort(fleet->hosts.items, fleet->hosts.count, sizeof *fleet->hosts.items, by_name);
    EACH(host, fleet->hosts) {
        index_put(fleet->pool, &fleet->by_name, text_hash(0, host->name), 0,
                  (uint32_t)(host - fleet->hosts.items));
        sort_nights(host);
    }
}

const struct track *fleet_track(const struct fleet_host *host, const char *scenario,
                                const char *variant, enum figure_id figure)
{
    uint32_t position = variant ? index_get(&host->by_key, key_of(scenario, variant),
                                            subkey_of(&figures[figure], SCOPE_PROCESS))
                                : INDEX_NONE;
    return position == INDEX_NONE ? NULL : &host->tracks.items[position];
}
