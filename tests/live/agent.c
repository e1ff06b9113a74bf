/*
 * An agent whose cost is known. Usage: agent [OBJECT] [NAME=NUMBER...]
 * A name that is not in `enum knob` sets a constant of the object.
 */
#include "base/clock.h"
#include "base/parse.h"
#include "host/constants.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_LIFE_S 120

enum knob {
    START_MS,  /* of CPU time, before anything else */
    LATE_MS,   /* of sleep, after which a child loads the object */
    BARE,      /* it keeps only its links' descriptors */
    PERIOD_MS, /* in each of which it works for WORK_US */
    WORK_US,
    MEMORY_MB,
    KNOB_COUNT
};

static void work_for(uint64_t cpu_ns)
{
    for (uint64_t end_ns = clock_cpu_ns() + cpu_ns; clock_cpu_ns() < end_ns;) {
    }
}

static void load(struct bpf_object *object, bool bare)
{
    struct bpf_program *program = NULL;
    struct bpf_map *map = NULL;
    if (bpf_object__load(object) != 0)
        exit(1);
    bpf_object__for_each_program(program, object)
        if (strchr(bpf_program__section_name(program), '/') && !bpf_program__attach(program))
            exit(1);
    if (!bare)
        return;
    bpf_object__for_each_program(program, object)
        close(bpf_program__fd(program));
    bpf_object__for_each_map(map, object)
        close(bpf_map__fd(map));
}

int main(int count, char **words)
{
    static const char *const names[KNOB_COUNT] = {"start_ms",  "late_ms", "bare",
                                                  "period_ms", "work_us", "memory_mb"};
    uint64_t knobs[KNOB_COUNT] = {[PERIOD_MS] = 100};
    struct bpf_object *object = NULL;
    struct error err;
    SCOPED_POOL(pool);
    for (int i = 1; i < count; i++) {
        text_list sides = parse_split(pool, words[i], '=');
        size_t knob = 0;
        if (sides.count == 1)
            object = bpf_object__open(words[i]);
        else if (PARSE_NAME(sides.items[0], "knob", names, &knob, &err))
            knobs[knob] = strtoull(sides.items[1], NULL, 10);
        else if (!object || !constant_set(object, sides.items[0], sides.items[1], &err))
            return fprintf(stderr, "%s\n", err.message) > 0;
    }
    alarm(LONGEST_LIFE_S);
    memset(pool_alloc(pool, knobs[MEMORY_MB], 1 << 20), 1, knobs[MEMORY_MB] << 20);
    work_for(knobs[START_MS] * MILLISECOND_NS);
    usleep((useconds_t)knobs[LATE_MS] * 1000);
    if (knobs[LATE_MS] && fork() != 0)
        return wait(NULL) < 0;
    alarm(LONGEST_LIFE_S);
    if (object)
        load(object, knobs[BARE]);
    puts("running");
    fflush(stdout);
    for (uint64_t due_ns = clock_now_ns(); knobs[WORK_US];) {
        due_ns += knobs[PERIOD_MS] * MILLISECOND_NS;
        clock_sleep_until(due_ns, &err);
        work_for(knobs[WORK_US] * MICROSECOND_NS);
    }
    return pause();
}
