#include "fleet/steps.h"

#include "analysis/statistics.h"
#include "base/text.h"
#include "fleet/facts.h"
#include "fleet/series.h"

#include <stdlib.h>
#include <string.h>

/* A host has stopped once it is silent for this many of its usual gaps, and this many days. */
#define SILENT_GAPS 2
#define LEAP_S (8 * DAY_S)

const char *const step_state_names[STEP_STATE_COUNT] = {"alarm",  "accepted", "old",
                                                        "undone", "caveat",   "better"};
const char *const host_state_names[HOST_STATE_COUNT] = {"steady", "too early to say", "retired",
                                                        "stopped", "worse"};

/* One figure's shift. */
struct move {
    struct step step;
    size_t night_before;
    size_t night_after; /* the second of the new level */
    double size;        /* on its series' scale */
    bool is_taken;      /* by a step */
};

struct judge {
    struct pool *pool;
    const struct judging *judging;
    const struct fleet_host *host;
    struct host_verdict *verdict;
    LIST(struct move) moves;
};

static bool is_worse(const struct figure *figure, double before, double after)
{
    if (figure->worse == WORSE_EITHER_WAY)
        return fabs(after) > fabs(before);
    return figure->worse == WORSE_LOWER ? after < before : after > before;
}

/* `empty` shows only the host. An absolute error goes with the length of a round. */
static bool can_lead(const struct track *track)
{
    const struct figure *figure = track->figure;
    bool is_absolute = figure->pass == PASS_ACCURACY && figure->home != HOME_AGENT &&
                       figure->unit != UNIT_FRACTION && figure->unit != UNIT_RATIO;
    return figure->worse != WORSE_NEITHER_WAY && !is_absolute &&
           !text_equal(track->variant, "empty");
}

static double time_of(const struct judge *judge, size_t night)
{
    return judge->host->nights.items[night].time_s;
}

static bool is_recent(const struct judge *judge, const struct judged_series *series, size_t at)
{
    const struct night *last = judge->verdict->last;
    double now_s = fmin(judge->judging->now_s, last ? last->time_s : INFINITY);
    double end_s = time_of(judge, series->corrected.items[series->corrected.count - 1].night);
    double window_s = RECENT_NIGHTS * DAY_S;
    return now_s - end_s < window_s &&
           (series->points.count - at <= RECENT_NIGHTS ||
            end_s - time_of(judge, series->corrected.items[at].night) < window_s);
}

static struct move move_of(const struct judge *judge, const struct judged_series *series,
                           struct shift shift, double final)
{
    const struct track_point *points = series->corrected.items;
    double before = series_figure(series, shift.before);
    double after = series_figure(series, shift.after);
    struct step step = {.track = series->track,
                        .against = series->reference ? series->reference->variant : NULL,
                        .night = points[shift.at].night,
                        .before = before,
                        .after = after,
                        .ratio = NO_ESTIMATE};
    if (before > 0 && after > 0)
        step.ratio =
            (struct estimate){.value = after / before,
                              .low = series_figure(series, shift.after - shift.reach) / before,
                              .high = series_figure(series, shift.after + shift.reach) / before};

    double left = (final - shift.before) * copysign(1, shift.after - shift.before);
    step.state = !is_worse(series->track->figure, before, after) ? STEP_BETTER
                 : series->has_caveats                           ? STEP_HAS_CAVEAT
                 : left < series->least                          ? STEP_UNDONE
                 : is_recent(judge, series, shift.at)            ? STEP_ALARM
                                                                 : STEP_OLD;
    return (struct move){step, points[shift.at - 1].night, points[shift.at + 1].night,
                         shift.after - shift.before, false};
}

/* Figures of different meanings are never compared. Returns how many the last stretch has. */
static size_t find_moves_in(struct judge *judge, const struct judged_series *series)
{
    SCOPED_POOL(pool);
    const struct track_point *points = series->corrected.items;
    size_t from = 0;
    for (size_t to = 1; to <= series->points.count; to++) {
        if (to < series->points.count && points[to].meaning == points[from].meaning)
            continue;
        shift_list shifts =
            change_points_find(pool, (series_points){series->points.items + from, to - from, 0},
                               series->least, series->alpha);
        EACH(shift, shifts) {
            shift->at += from;
            PUSH(judge->pool, judge->moves,
                 move_of(judge, series, *shift, shifts.items[shifts.count - 1].after));
        }
        if (to == series->points.count)
            return to - from;
        from = to;
    }
    return 0;
}

static void find_moves(struct judge *judge, const struct track *track)
{
    SCOPED_POOL(pool);
    struct host_verdict *verdict = judge->verdict;
    struct judged_series series = series_of(pool, judge->host, track, verdict->nights);
    size_t stretch = find_moves_in(judge, &series);
    if (!verdict->last || !can_lead(track))
        return;

    size_t last = (size_t)(verdict->last - judge->host->nights.items);
    EACH(point, track->points)
        verdict->figures += point->night == last;
    verdict->watched += !series.has_caveats &&
                        stretch >= LEAST_POINTS_BEFORE + LEAST_POINTS_AFTER &&
                        series.corrected.items[series.corrected.count - 1].night == last;
}

static bool is_same_night(const struct move *left, const struct move *right)
{
    return text_equal(left->step.track->scenario, right->step.track->scenario) &&
           right->step.night >= left->night_before && right->step.night <= left->night_after;
}

/* How far that variant's cost moved against `empty` on that night; NAN if it cannot be told. */
static struct shift shift_against_empty(const struct judge *judge, const struct move *move,
                                        const char *variant)
{
    SCOPED_POOL(pool);
    const struct track *cost =
        fleet_track(judge->host, move->step.track->scenario, variant, FIGURE_NS_PER_CALL);
    struct judged_series series =
        series_against(pool, judge->host, cost, "empty", judge->verdict->nights);
    size_t at = 0;
    while (at < series.points.count && series.corrected.items[at].night < move->step.night)
        at++;
    return at > 0 && at < series.points.count ? change_points_measure(series.points, at)
                                              : (struct shift){0, NAN, NAN, NAN};
}

/* A ratio moves when what it is over does. That is a step of the other variant, and not of this. */
static bool is_due_to_reference(const struct judge *judge, const struct move *move)
{
    const struct track *track = move->step.track;
    const char *reference =
        track->figure == &figures[FIGURE_COST_VS_PROBE] ? track->baseline : move->step.against;
    if (!reference || text_equal(reference, "empty"))
        return false;

    bool has_step = false;
    EACH(other, judge->moves)
        has_step =
            has_step ||
            (text_equal(other->step.track->variant, reference) && is_same_night(move, other) &&
             other->step.track->figure->pass != PASS_ACCURACY && other->size * move->size < 0);
    struct shift theirs = shift_against_empty(judge, move, reference);
    struct shift own = shift_against_empty(judge, move, track->variant);
    double their_part = (theirs.before - theirs.after) / move->size;
    bool has_moved = has_step || fabs(theirs.after - theirs.before) > 2 * theirs.reach;
    return has_moved && their_part > 0.5 && !((own.after - own.before) / move->size > 0.5);
}

/* An alarm leads. Then a figure that users know, and of those the first in the table. */
static int by_importance(const void *left, const void *right)
{
    const struct step *steps[] = {left, right};
    long ranks[2];
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const struct figure *figure = steps[i]->track->figure;
        ranks[i] = (steps[i]->state * 2L + !(figure->uses & USE_TRACKERS)) * FIGURE_COUNT +
                   (figure - figures);
    }
    if (ranks[0] != ranks[1])
        return ranks[0] < ranks[1] ? -1 : 1;
    return (steps[0]->track > steps[1]->track) - (steps[0]->track < steps[1]->track);
}

static int latest_first(const void *left, const void *right)
{
    size_t first = ((const struct step *)left)->night;
    size_t second = ((const struct step *)right)->night;
    return first != second ? (first < second) - (first > second) : by_importance(left, right);
}

/* An accepted id is a time or a date, and then as much of the rest as it needs, in whole names. */
static bool accepts(const char *accepted, const char *started, const char *rest)
{
    size_t time_length = strcspn(accepted, "/");
    const char *names = accepted + time_length;
    return strncmp(accepted, started, time_length) == 0 && text_starts(rest, names) &&
           (!rest[strlen(names)] || rest[strlen(names)] == '/');
}

/* More nights may place a step one earlier or later. An id that names its variant allows for that.
 */
static bool is_accepted(const struct judge *judge, const struct move *move, const char *rest)
{
    const struct judging *judging = judge->judging;
    const size_t nights[] = {move->night_before, move->step.night, move->night_after};
    bool found = false;
    EACH(accepted, judging->accepted)
        for (size_t i = 0; i < COUNT_OF(nights); i++)
            if (accepts(*accepted, judge->host->nights.items[nights[i]].started, rest) &&
                (nights[i] == move->step.night || text_equal(strchr(*accepted, '/'), rest)))
                found = judging->was_used[accepted - judging->accepted.items] = true;
    return found;
}

static void add_step(struct judge *judge, struct move *lead)
{
    struct pool *pool = judge->pool;
    const struct night *nights = judge->host->nights.items;
    struct step step = lead->step;
    const struct track *track = step.track;
    lead->is_taken = true;
    EACH(move, judge->moves) {
        if (move->is_taken || !text_equal(move->step.track->variant, track->variant) ||
            !is_same_night(lead, move) ||
            (can_lead(move->step.track) &&
             (move->step.state == STEP_BETTER) != (step.state == STEP_BETTER)))
            continue;
        move->is_taken = true;
        PUSH(pool, step.other_figures, move->step.track->name);
    }

    const char *rest = text_printable(
        pool, pool_printf(pool, "/%s/%s/%s", judge->host->name, track->scenario, track->variant));
    step.id = pool_printf(pool, "%s%s", nights[step.night].started, rest);
    if (is_accepted(judge, lead, rest) && step.state == STEP_ALARM)
        step.state = STEP_ACCEPTED;
    step.changes = facts_changed(pool, &nights[lead->night_before], &nights[step.night], track);
    PUSH(pool, judge->verdict->steps, step);
}

static void find_steps(struct judge *judge)
{
    EACH(track, judge->host->tracks)
        find_moves(judge, track);
    if (!judge->moves.count)
        return;

    qsort(judge->moves.items, judge->moves.count, sizeof *judge->moves.items, by_importance);
    EACH(move, judge->moves)
        move->is_taken = is_due_to_reference(judge, move);
    EACH(move, judge->moves)
        if (!move->is_taken && can_lead(move->step.track))
            add_step(judge, move);
    step_list steps = judge->verdict->steps;
    if (steps.count)
        qsort(steps.items, steps.count, sizeof *steps.items, latest_first);
}

static bool is_silent(const struct judge *judge)
{
    SCOPED_POOL(pool);
    double now_s = judge->judging->now_s;
    double last_s = NAN;
    number_list gaps_s = {0};
    for (size_t night = 0; night < judge->verdict->nights; night++) {
        double time_s = time_of(judge, night);
        if (!judge->host->nights.items[night].complete)
            continue;
        PUSH(pool, gaps_s, time_s - last_s);
        last_s = time_s;
    }
    if (isnan(last_s))
        last_s = time_of(judge, 0);
    number_list sorted = sorted_finite(pool, gaps_s);
    double usual_s = sorted.count ? sorted.items[(sorted.count - 1) / 2] : 0;
    return now_s - last_s > SILENT_GAPS * fmax(usual_s, DAY_S);
}

static void find_state(const struct judge *judge)
{
    struct host_verdict *verdict = judge->verdict;
    const struct judging *judging = judge->judging;
    verdict->state = verdict->watched ? HOST_STEADY : HOST_TOO_YOUNG;
    if (is_silent(judge)) {
        const struct night *last = verdict->last ? verdict->last : judge->host->nights.items;
        verdict->stop_id = pool_printf(judge->pool, "%s/%s/stopped", last->started,
                                       text_printable(judge->pool, judge->host->name));
        verdict->has_stopped = true;
        EACH(accepted, judging->accepted) {
            if (text_equal(*accepted, verdict->stop_id)) {
                verdict->has_stopped = false;
                judging->was_used[accepted - judging->accepted.items] = true;
            }
        }
        verdict->state = verdict->has_stopped ? HOST_STOPPED : HOST_RETIRED;
    }
    EACH(step, verdict->steps) {
        if (step->state == STEP_ALARM && verdict->state == HOST_RETIRED)
            step->state = STEP_OLD;
        if (step->state == STEP_ALARM)
            verdict->state = HOST_WORSE;
    }
}

struct host_verdict steps_judge(struct pool *pool, const struct fleet_host *host,
                                const struct judging *judging)
{
    struct host_verdict verdict = {.host = host, .state = HOST_TOO_YOUNG};
    struct judge judge = {.pool = pool, .judging = judging, .host = host, .verdict = &verdict};
    EACH(night, host->nights) {
        /* After a leap into the future by a wrong clock, its nights would stay the last for ever.
         */
        bool has_leapt = verdict.nights && night->time_s - night[-1].time_s > LEAP_S;
        if (night->time_s > judging->now_s + (judging->ignores_later ? 0 : DAY_S) &&
            (judging->ignores_later || has_leapt))
            break;
        verdict.nights++;
        verdict.last = night->complete ? night : verdict.last;
    }
    if (verdict.nights) {
        find_steps(&judge);
        find_state(&judge);
    }
    return verdict;
}
