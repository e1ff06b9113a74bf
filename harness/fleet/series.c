#include "fleet/series.h"

#include "base/text.h"

/* The smallest steps: where drift has no part or cancels, where it nearly does, and where not. */
#define LEAST_STEP 0.05
#define LEAST_CORRECTED_STEP 0.07
#define LEAST_DRIFTING_STEP 0.5
/* A fleet has few ratios to probe and thousands of other figures, so those need more proof. */
#define HEADLINE_ALPHA 2e-5
#define OTHER_ALPHA 1e-8
#define LAST_FEW_NIGHTS 9
#define Z_95 1.96

bool series_drifts(const struct figure *figure)
{
    return figure->pass != PASS_ACCURACY && figure->pass != PASS_WORK &&
           figure->unit != UNIT_BYTES && figure->unit != UNIT_RATIO;
}

/* With this added, the least step in an error near 0 is one point. */
static double floor_of(const struct figure *figure)
{
    switch (figure->unit) {
    case UNIT_FRACTION:
        return figure->pass == PASS_COST ? 1e-3 : 0.2;
    case UNIT_RATIO:
        return figure->pass == PASS_COST ? 1e-6 : 1;
    case UNIT_NS:
        return figure->pass == PASS_ACCURACY ? 1e10 : figure->least < 0 ? 100 : 1;
    case UNIT_COUNT:
        return figure == &figures[FIGURE_FAILED_CALLS] ? 1000 : 1;
    case UNIT_BYTES:
        return 1 << 20;
    default:
        return 1;
    }
}

static double scaled(const struct judged_series *series, double value)
{
    return copysign(log1p(fabs(value) / series->floor), value);
}

double series_figure(const struct judged_series *series, double value)
{
    return copysign(expm1(fabs(value)) * series->floor, value);
}

/* Each point as it would be if the reference had cost what it did on its last night. */
static void correct(struct pool *pool, struct judged_series *series, size_t nights)
{
    const struct track *reference = series->reference;
    size_t at = 0;
    float last = 1;
    for (size_t i = 0;
         reference && i < reference->points.count && reference->points.items[i].night < nights; i++)
        last = reference->points.items[i].value;

    EACH(own, series->track->points) {
        struct track_point point = *own;
        while (reference && at < reference->points.count &&
               reference->points.items[at].night < own->night)
            at++;
        if (reference) {
            const struct track_point *beside =
                at < reference->points.count ? &reference->points.items[at] : NULL;
            float factor = beside && beside->night == own->night ? last / beside->value : NAN;
            point.value *= factor;
            point.low *= factor;
            point.high *= factor;
            point.has_caveat |= beside && beside->has_caveat;
        }
        if (own->night < nights && isfinite(point.value))
            PUSH(pool, series->corrected, point);
    }
}

static void take_points(struct pool *pool, struct judged_series *series)
{
    size_t doubted = 0;
    EACH(point, series->corrected)
        doubted += point->has_caveat;
    series->has_caveats =
        series->corrected.count - doubted < LEAST_POINTS_BEFORE + LEAST_POINTS_AFTER && doubted;

    size_t count = 0;
    EACH(point, series->corrected) {
        if (point->has_caveat && !series->has_caveats)
            continue;
        /* By the slope of the scale, since an end of the interval may lie at 0. */
        double error =
            (point->high - point->low) / (2 * Z_95) / (series->floor + fabsf(point->value));
        PUSH(pool, series->points,
             (struct series_point){scaled(series, point->value), isfinite(error) ? error : 0});
        series->corrected.items[count++] = *point;
    }
    series->corrected.count = count;
}

static struct judged_series build(struct pool *pool, const struct track *track,
                                  const struct track *reference, size_t nights)
{
    const struct figure *figure = track->figure;
    double least = !series_drifts(figure) ? LEAST_STEP
                   : reference            ? LEAST_CORRECTED_STEP
                                          : LEAST_DRIFTING_STEP;
    struct judged_series series = {
        track, reference, floor_of(figure), log1p(least),
        .alpha = figure == &figures[FIGURE_COST_VS_PROBE] ? HEADLINE_ALPHA : OTHER_ALPHA};
    correct(pool, &series, nights);
    take_points(pool, &series);
    return series;
}

/* A part of the machine goes with the rate of switches too, as the reference's own part does. */
static const struct track *reference_in(const struct fleet_host *host, const struct track *track,
                                        const char *variant)
{
    bool is_part = track->figure->unit == UNIT_FRACTION;
    return text_equal(variant, track->variant)
               ? NULL
               : fleet_track(host, track->scenario, variant,
                             is_part ? FIGURE_CPU_FRACTION : FIGURE_NS_PER_CALL);
}

/* Whether the reference was there on most of the track's last few nights. */
static bool goes_with(const struct track *reference, const struct track *track, size_t nights)
{
    size_t own = 0;
    size_t shared = 0;
    size_t beside = reference ? reference->points.count : 0;
    for (size_t at = track->points.count; at > 0 && own < LAST_FEW_NIGHTS; at--) {
        uint32_t night = track->points.items[at - 1].night;
        while (beside > 0 && reference->points.items[beside - 1].night > night)
            beside--;
        own += night < nights;
        shared +=
            night < nights && beside > 0 && reference->points.items[beside - 1].night == night;
    }
    return 2 * shared > own;
}

struct judged_series series_of(struct pool *pool, const struct fleet_host *host,
                               const struct track *track, size_t nights)
{
    static const char *const references[] = {"probe", "empty"};
    bool needs_one = series_drifts(track->figure) && !text_equal(track->variant, "empty");
    for (size_t i = 0; needs_one && i < COUNT_OF(references); i++) {
        const struct track *reference = reference_in(host, track, references[i]);
        if (goes_with(reference, track, nights))
            return build(pool, track, reference, nights);
    }
    return build(pool, track, NULL, nights);
}

struct judged_series series_against(struct pool *pool, const struct fleet_host *host,
                                    const struct track *track, const char *variant, size_t nights)
{
    const struct track *reference = track ? reference_in(host, track, variant) : NULL;
    return reference ? build(pool, track, reference, nights) : (struct judged_series){0};
}
