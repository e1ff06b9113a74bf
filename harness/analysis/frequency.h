/* The arithmetic of CPU frequency. Every frequency is in kHz. */
#pragma once

#include "result/result.h"

/*
 * From two counts, already scaled for multiplexing, of which the second ticks at the base
 * frequency.
 */
double frequency_from_ratio(double actual, double reference, double base_khz);
/* (highest - lowest) / mean of the sources that have data; NAN with fewer than two. */
double frequency_disagreement(const double khz[SOURCE_COUNT]);
/*
 * Folds one span into a CPU's means, by the time that it was busy: sysfs gives an idle CPU a
 * fallback value, and the other sources give it none.
 */
void frequency_add_span(struct cpu_frequency *cpu, const double khz[SOURCE_COUNT], double busy_ns);
/* The mean over CPUs, likewise weighted. NAN if none has one. */
double frequency_overall_disagreement(const struct cpu_frequency *cpus, size_t count);

/* The time-weighted mean of a frequency that is known only from its changes. All zero to begin. */
struct frequency_track {
    double khz; /* 0 until the first change */
    uint64_t since_ns;
    double integral;
    double known_ns;
};

void frequency_track_change(struct frequency_track *track, uint64_t time_ns, double khz);
/* The mean since the last call, over the time for which it was known; NAN if it never was. */
double frequency_track_take(struct frequency_track *track, uint64_t now_ns);
