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

void frequency_add_span(struct cpu_frequency *cpu, const double khz[SOURCE_COUNT], double busy_ns)
{
    /* A CPU that was never busy still shows what was read. */
    double weight = fmax(busy_ns, 1);
    cpu->busy_ns += weight;
    for (int source = 0; source < SOURCE_COUNT; source++) {
        double *mean = &cpu->khz[source];
        if (isnan(khz[source]))
            continue;
        cpu->busy_with_data_ns[source] += weight;
        *mean = isnan(*mean)
                    ? khz[source]
                    : *mean + (khz[source] - *mean) * weight / cpu->busy_with_data_ns[source];
    }
    cpu->disagreement = frequency_disagreement(cpu->khz);
}

double frequency_overall_disagreement(const struct cpu_frequency *cpus, size_t count)
{
    double sum = 0;
    double busy_ns = 0;
    for (const struct cpu_frequency *cpu = cpus; cpu < cpus + count; cpu++) {
        sum += isnan(cpu->disagreement) ? 0 : cpu->disagreement * cpu->busy_ns;
        busy_ns += isnan(cpu->disagreement) ? 0 : cpu->busy_ns;
    }
    return busy_ns > 0 ? sum / busy_ns : NAN;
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
