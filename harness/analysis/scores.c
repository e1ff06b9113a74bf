#include "analysis/scores.h"

#include "base/leaders.h"

#define TOP 10

struct sums {
    double truth;
    double attributed;
};

/* An exporter splits each window's energy afresh, so each is scored alone, weighted by truth. */
static double share_error(const struct comparison *rows, size_t count)
{
    SCOPED_POOL(pool);
    size_t last_window = 0;
    double total = 0;
    double error = 0;
    for (const struct comparison *row = rows; row < rows + count; row++)
        last_window = row->window > last_window ? row->window : last_window;
    struct sums *windows = NEW_ARRAY(pool, struct sums, last_window + 1);
    for (const struct comparison *row = rows; row < rows + count; row++) {
        windows[row->window].truth += row->truth;
        windows[row->window].attributed += row->attributed;
        total += row->truth;
    }
    for (const struct comparison *row = rows; row < rows + count; row++) {
        struct sums window = windows[row->window];
        error += window.attributed > 0
                     ? fabs(row->attributed * (window.truth / window.attributed) - row->truth) / 2
                     : row->truth;
    }
    return fmin(error / total, 1);
}

static double top_overlap(const struct comparison *rows, size_t count)
{
    struct leaders truly = {0};
    struct leaders seemingly = {0};
    double common = 0;
    for (const struct comparison *row = rows; row < rows + count; row++) {
        if (!row->background) {
            leaders_offer(&truly, TOP, row, row->truth);
            leaders_offer(&seemingly, TOP, row, row->attributed);
        }
    }
    for (size_t i = 0; i < truly.count; i++)
        for (size_t j = 0; j < seemingly.count; j++)
            common += truly.items[i] == seemingly.items[j];
    return common / (double)truly.count;
}

void scores_compute(const struct comparison *rows, size_t count, double scale,
                    double scores[SCORE_COUNT])
{
    struct sums sums = {0};
    for (const struct comparison *row = rows; row < rows + count; row++) {
        sums.truth += row->background ? 0 : row->truth;
        sums.attributed += row->background ? 0 : row->attributed;
    }
    for (int score = 0; score < SCORE_COUNT; score++)
        scores[score] = sums.truth > 0 ? 0 : NAN;
    if (!(sums.truth > 0))
        return;

    double coverage = sums.attributed / sums.truth;
    double present = 0;
    double active = 0;
    for (const struct comparison *row = rows; row < rows + count; row++) {
        if (row->background || (row->truth == 0 && row->attributed == 0))
            continue;
        double miss = fabs(scale * row->attributed - row->truth);
        present++;
        scores[SCORE_MAE] += miss;
        scores[SCORE_MSE] += miss * miss;
        scores[SCORE_SPREAD] += scale * fabs(row->attributed - coverage * row->truth) / sums.truth;
        /* A percentage of nothing is undefined, so such rows are left out of MAPE. */
        if (row->truth > 0) {
            active++;
            scores[SCORE_MAPE] += miss / row->truth;
            scores[SCORE_MISSED] += row->attributed == 0;
        }
    }
    scores[SCORE_COVERAGE] = coverage;
    scores[SCORE_BIAS] = scale * coverage - 1;
    scores[SCORE_WAPE] = scores[SCORE_MAE] / sums.truth;
    scores[SCORE_MAE] /= present;
    scores[SCORE_MSE] /= present;
    scores[SCORE_MAPE] /= active;
    scores[SCORE_MISSED] /= active;
    scores[SCORE_SHARE] = share_error(rows, count);
    scores[SCORE_TOP10] = top_overlap(rows, count);
}
