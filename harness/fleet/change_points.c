#include "fleet/change_points.h"

#include "analysis/statistics.h"

#include <string.h>
#include <sys/param.h>

/* The points that make a level, before a shift and after it; and those that make the noise. */
#define BEFORE_WINDOW 20
#define AFTER_WINDOW 10
#define NOISE_WINDOW 60
/* In standard deviations: what is clipped from a level, and what is left out of the noise. */
#define CLIP 2.5
#define OUTLIER 4
#define MEDIAN_TO_DEVIATION 1.4826
/* Neighbouring differences share a point, and so say less than as many independent ones. */
#define FREEDOM_PER_DIFFERENCE 0.67

struct stretch {
    const struct series_point *points;
    size_t count;
};

struct noise {
    double deviation;
    double usual_error;
    double freedom;
};

struct level {
    double median;
    double mean;
    double weight;
};

static struct stretch stretch_of(series_points series, size_t from, size_t to)
{
    return (struct stretch){series.items + from, MIN(to, series.count) - from};
}

/* Sorts them. They are few. */
static double median_of(double *values, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        double value = values[sorted];
        size_t at = sorted;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

static double median_value(struct stretch stretch)
{
    double values[BEFORE_WINDOW];
    for (size_t i = 0; i < stretch.count; i++)
        values[i] = stretch.points[i].value;
    return median_of(values, stretch.count);
}

/* The root mean square of sizes, without those that are far beyond their median. */
static double trimmed_deviation(double *sizes, size_t count)
{
    double limit = OUTLIER * MEDIAN_TO_DEVIATION * median_of(sizes, count);
    double squares = 0;
    size_t kept = 0;
    for (; kept < count && sizes[kept] <= limit; kept++)
        squares += sizes[kept] * sizes[kept];
    return kept ? sqrt(squares / (double)kept) : 0;
}

/*
 * A shift spoils one difference between neighbours and no more. But differences miss a slow
 * wander, which the spread of the level before has.
 */
static struct noise noise_at(series_points series, size_t at, struct stretch before)
{
    size_t to = MIN(at + AFTER_WINDOW, series.count);
    struct stretch all = stretch_of(series, to - MIN(to, NOISE_WINDOW), to);
    double sizes[NOISE_WINDOW];
    for (size_t i = 1; i < all.count; i++)
        sizes[i - 1] = fabs(all.points[i].value - all.points[i - 1].value) / M_SQRT2;
    struct noise noise = {.deviation = trimmed_deviation(sizes, all.count - 1),
                          .freedom = fmax(FREEDOM_PER_DIFFERENCE * (double)(all.count - 1), 1)};

    double median = median_value(before);
    for (size_t i = 0; i < before.count; i++)
        sizes[i] = fabs(before.points[i].value - median);
    noise.deviation = fmax(noise.deviation, trimmed_deviation(sizes, before.count));

    for (size_t i = 0; i < all.count; i++)
        sizes[i] = all.points[i].error;
    noise.usual_error = median_of(sizes, all.count);
    noise.deviation = fmax(noise.deviation, fmax(noise.usual_error / 2, 1e-9));
    return noise;
}

/* A point whose own interval is unusually wide counts for less. */
static double weight_of(struct series_point point, struct noise noise)
{
    double variance = noise.deviation * noise.deviation;
    double excess = point.error * point.error - 2 * noise.usual_error * noise.usual_error;
    return variance / (variance + fmax(excess, 0));
}

static struct level level_of(struct stretch stretch, struct noise noise)
{
    struct level level = {.median = median_value(stretch)};
    double clip = CLIP * noise.deviation;
    for (size_t i = 0; i < stretch.count; i++) {
        double weight = weight_of(stretch.points[i], noise);
        level.mean += weight * fmax(fmin(stretch.points[i].value - level.median, clip), -clip);
        level.weight += weight;
    }
    level.mean = level.median + level.mean / level.weight;
    return level;
}

static double error_between(struct level before, struct level after, struct noise noise)
{
    return noise.deviation * sqrt(1 / before.weight + 1 / after.weight);
}

/*
 * Outliers that happen to fall together differ in size, and points of a new level do not. Of the
 * first three, one may lie further out, so that a bad night does not put a finding off.
 */
static bool holds_together(struct stretch after, double old, double new, struct noise noise)
{
    double size = fabs(new - old);
    double tolerance = fmax(OUTLIER * noise.deviation, size / 8);
    size_t agreeing = 0;
    size_t beyond = 0;
    for (size_t i = 0; i < after.count; i++) {
        double distance = (after.points[i].value - old) * copysign(1, new - old);
        agreeing += distance > size / 2 && fabs(distance - size) <= tolerance;
        beyond += distance > size + tolerance;
    }
    if (after.count == LEAST_POINTS_AFTER)
        agreeing += beyond;
    return agreeing >= LEAST_POINTS_AFTER && 3 * agreeing > 2 * after.count;
}

/* The split that fits the two levels best, where no outlier can cost more than the shift. */
static size_t locate(series_points series, size_t from, size_t to, double old, double new)
{
    double most = (new - old) * (new - old);
    double cost = 0;
    double least_cost = 0;
    size_t best = from;
    for (size_t at = from; at + LEAST_POINTS_AFTER < to; at++) {
        double value = series.items[at].value;
        cost +=
            fmin((value - old) * (value - old), most) - fmin((value - new) * (value - new), most);
        if (cost <= least_cost) {
            least_cost = cost;
            best = at + 1;
        }
    }
    return best;
}

/* A quick look: the first of these, and most of them, lie beyond four in five of those before. */
static bool stands_out(struct stretch before, struct stretch after, double least)
{
    double first = after.points->value;
    double middle = median_value(after);
    double low = MIN(first, middle) - least / 4;
    double high = MAX(first, middle) + least / 4;
    size_t below = 0;
    size_t above = 0;
    for (size_t i = 0; i < before.count; i++) {
        below += before.points[i].value < low;
        above += before.points[i].value > high;
    }
    return 5 * MAX(below, above) >= 4 * before.count;
}

/* Where a shift that may begin at `at` does begin, or 0. The level before it began at `start`. */
static size_t try_shift(series_points series, size_t start, size_t at, double least, double alpha)
{
    struct stretch before = stretch_of(series, at - MIN(at - start, BEFORE_WINDOW), at);
    if (!stands_out(before, stretch_of(series, at, at + LEAST_POINTS_AFTER), least))
        return 0;

    struct noise noise = noise_at(series, at, before);
    struct level old = level_of(before, noise);
    if (fabs(median_value(stretch_of(series, at, at + LEAST_POINTS_AFTER)) - old.mean) <
        1.5 * noise.deviation)
        return 0;
    for (size_t to = at + LEAST_POINTS_AFTER; to <= MIN(at + AFTER_WINDOW, series.count); to++) {
        struct stretch after = stretch_of(series, at, to);
        struct level new = level_of(after, noise);
        double size = fabs(new.mean - old.mean);
        double t = size / error_between(old, new, noise);
        if (size >= least && t > OUTLIER && holds_together(after, old.mean, new.median, noise) &&
            t > student_quantile(1 - alpha, noise.freedom))
            return locate(series, MAX(at - 2, start + LEAST_POINTS_AFTER), to, old.mean, new.mean);
    }
    return 0;
}

static struct shift measure(series_points series, size_t from, size_t at, size_t to)
{
    struct stretch before = stretch_of(series, at - MIN(at - from, BEFORE_WINDOW), at);
    struct noise noise = noise_at(series, at, before);
    struct level old = level_of(before, noise);
    struct level new = level_of(stretch_of(series, at, MIN(to, at + AFTER_WINDOW)), noise);
    double t = student_quantile(1 - ALPHA_95 / 2, noise.freedom);
    return (struct shift){at, old.mean, new.mean, t *error_between(old, new, noise)};
}

struct shift change_points_measure(series_points points, size_t at)
{
    return measure(points, 0, at, points.count);
}

static bool spans(series_points points, double least)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    EACH(point, points) {
        lowest = MIN(lowest, point->value);
        highest = MAX(highest, point->value);
    }
    return highest - lowest >= least;
}

shift_list change_points_find(struct pool *pool, series_points points, double least, double alpha)
{
    shift_list shifts = {0};
    if (!points.items || !spans(points, least))
        return shifts;

    size_t start = 0;
    for (size_t at = LEAST_POINTS_BEFORE; at + LEAST_POINTS_AFTER <= points.count; at++) {
        size_t found = try_shift(points, start, at, least, alpha);
        if (found) {
            ADD(pool, shifts)->at = start = found;
            at = found + LEAST_POINTS_AFTER - 1;
        }
    }

    /* Each is measured again, now that it is known where its neighbours are. */
    size_t kept = 0;
    for (size_t i = 0, from = 0; i < shifts.count; i++) {
        size_t to = i + 1 < shifts.count ? shifts.items[i + 1].at : points.count;
        struct shift shift = measure(points, from, shifts.items[i].at, to);
        from = shift.at;
        if (fabs(shift.after - shift.before) >= least)
            shifts.items[kept++] = shift;
    }
    shifts.count = kept;
    return shifts;
}
