#include "analysis/frequency.h"

double frequency_from_ratio(double actual, double reference, double base_khz)
{
    return reference > 0 ? actual / reference * base_khz : NAN;
}

double frequency_disagreement(const double khz[SOURCE_COUNT])
{
    double lowest = INFINITY;
    double highest = 0;
    double sum = 0;
    double count = 0;
    for (int source = 0; source < SOURCE_COUNT; source++) {
        if (isnan(khz[source]))
            continue;
        lowest = fmin(lowest, khz[source]);
        highest = fmax(highest, khz[source]);
        sum += khz[source];
        count++;
    }
    return count < 2 ? NAN : (highest - lowest) / (sum / count);
}

void frequency_track_change(struct frequency_track *track, uint64_t time_ns, double khz)
{
    if (time_ns > track->since_ns) {
        double span_ns = track->khz > 0 ? (double)(time_ns - track->since_ns) : 0;
        track->integral += track->khz * span_ns;
        track->known_ns += span_ns;
        track->since_ns = time_ns;
    }
    track->khz = khz;
}

double frequency_track_take(struct frequency_track *track, uint64_t now_ns)
{
    frequency_track_change(track, now_ns, track->khz);
    double mean = track->known_ns > 0 ? track->integral / track->known_ns : NAN;
    track->integral = track->known_ns = 0;
    return mean;
}
