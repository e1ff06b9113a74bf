#include "load.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(char **arguments);
    const char *usage;
} modes[] = {
    {"pingpong", mode_pingpong,
     "[PAIRS [PIN [WORK_US]]]   pairs of processes pass a byte; PIN 1 holds each to a CPU"},
    {"ring", mode_ring,
     "WORK_US...                     a process for each figure; they take turns"},
    {"laps", mode_laps,
     "RINGS [THREADS [BUSY [WORK_US]]]   rings of 8 tasks keep each CPU BUSY percent busy"},
    {"hog", mode_hog, "[PROCESSES [THREADS]]           never sleeps"},
    {"duty", mode_duty, "BUSY_US IDLE_US                works and sleeps by turns"},
    {"threads", mode_threads, "COUNT [LEAST_IDLE_US]       threads with different duty cycles"},
    {"migrate", mode_migrate,
     "[PROCESSES [WORK_US]]       each moves to the next CPU after every burst"},
    {"faults", mode_faults, "PAGES WORK_US IDLE_US        faults, works and sleeps by turns"},
    {"bursts", mode_bursts,
     "TURNS PAGES...               each process faults up to PAGES a turn, in bursts of TURNS"},
    {"random", mode_random,
     "SEED [PROCESSES]             a seeded mix of bursts, sleeps and faults"},
    {"churn", mode_churn,
     "[FORKERS [TOTAL [WORK_US]]]   short-lived processes; TOTAL 0 has no end"},
    {"assorted", mode_assorted,
     "[PROCESSES [NAP_US]]       sleeps, forks, execs, faults, and uses files and loopback"},
    {"loop", mode_loop, "CPU_MS PAGES NAPS              exactly that much of each, then exits"},
    {"tree", mode_tree, "FOLDER [FILES]                 writes a C project for make to build"},
    {"steps", mode_steps, "SECONDS PERCENT...            stress-ng at each load in turn"},
    {"cgroup-poll", mode_cgroup_poll,
     "[GROUPS [READERS [PERIOD_US]]]   reads cpu.stat across busy cgroups"},
};

int main(int count, char **words)
{
    const size_t mode_count = sizeof modes / sizeof modes[0];
    for (size_t i = 0; count > 1 && i < mode_count; i++)
        if (strcmp(words[1], modes[i].name) == 0)
            return modes[i].run(words + 2);
    bool asked = count > 1 && strcmp(words[1], "--help") == 0;
    FILE *stream = asked ? stdout : stderr;
    fputs("Workloads for switchmark's scenarios. Most run until they are killed.\n\n", stream);
    for (size_t i = 0; i < mode_count; i++)
        fprintf(stream, "  switchmark-load %s %s\n", modes[i].name, modes[i].usage);
    return asked ? 0 : 2;
}
