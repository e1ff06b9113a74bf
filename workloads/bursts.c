/* Tasks that work, fault and sleep in known patterns. */
#include "load.h"

#include "base/random.h"

#include <math.h>
#include <sys/param.h>
#include <sys/prctl.h>

struct pattern {
    uint64_t pages;
    uint64_t busy_ns;
    uint64_t idle_ns;
};

_Noreturn static void follow(struct pattern pattern)
{
    for (_Atomic uint64_t *done = progress_lane();; ++*done) {
        touch_pages(pattern.pages);
        burn(pattern.busy_ns);
        nap(pattern.idle_ns);
    }
}

/* Makes no system call, so only the scheduler ever updates its run time. */
static void *spin(void *unused)
{
    (void)unused;
    for (_Atomic uint64_t *done = progress_lane();; ++*done)
        for (volatile int i = 0; i < 10000; i++) {
        }
    return NULL;
}

int mode_hog(char **arguments)
{
    prctl(PR_SET_NAME, "hog");
    for (uint64_t i = 1; i < argument(arguments, 0, 1) && !in_worker("hog"); i++) {
    }
    in_threads(argument(arguments, 1, 1), spin, NULL);
    return 0;
}

int mode_duty(char **arguments)
{
    prctl(PR_SET_NAME, "duty");
    follow((struct pattern){0, argument(arguments, 0, 1000) * MICROSECOND_NS,
                            argument(arguments, 1, 1000) * MICROSECOND_NS});
}

int mode_faults(char **arguments)
{
    prctl(PR_SET_NAME, "faults");
    follow((struct pattern){argument(arguments, 0, 16), argument(arguments, 1, 0) * MICROSECOND_NS,
                            argument(arguments, 2, 100) * MICROSECOND_NS});
}

struct crew {
    _Atomic uint64_t started;
    uint64_t least_idle_ns;
};

static void *follow_own_pattern(void *context)
{
    struct crew *crew = context;
    uint64_t nth = crew->started++ % 8;
    follow((struct pattern){0, (4 * MICROSECOND_NS) << nth, crew->least_idle_ns << (nth * 3 / 4)});
}

int mode_threads(char **arguments)
{
    static struct crew crew;
    crew.least_idle_ns = argument(arguments, 1, 100) * MICROSECOND_NS;
    prctl(PR_SET_NAME, "threads");
    in_threads(argument(arguments, 0, 8), follow_own_pattern, &crew);
    return 0;
}

int mode_migrate(char **arguments)
{
    for (uint64_t i = 0; i < argument(arguments, 0, 4); i++) {
        if (!in_worker("migrate"))
            continue;
        for (size_t cpu = i;; cpu++) {
            pin_to(cpu);
            burn(argument(arguments, 1, 20) * MICROSECOND_NS * (1 + i % 4));
            nap(50 * MICROSECOND_NS);
        }
    }
    return await_workers();
}

/* Bursts from 5 us to 5 ms and duty cycles from 2% to 30%, each jittered from turn to turn. */
_Noreturn static void wander(uint64_t state)
{
    double busy_ns = 5e3 * pow(1000, random_unit(&state));
    double idle_ns = busy_ns / (0.02 + 0.28 * random_unit(&state));
    size_t pages = random_below(&state, 3) ? 0 : 1 + (size_t)(busy_ns / 2e4);
    for (;;) {
        touch_pages(pages);
        burn((uint64_t)(-busy_ns * log(random_unit(&state))));
        nap((uint64_t)(-idle_ns * log(random_unit(&state))));
    }
}

int mode_random(char **arguments)
{
    uint64_t state = argument(arguments, 0, 1);
    for (uint64_t i = 0; i < argument(arguments, 1, 8); i++) {
        uint64_t own = random_next(&state);
        if (in_worker("random"))
            wander(own);
    }
    return await_workers();
}

/*
 * Works in short turns, which come in stretches of about `stretch_turns`. One stretch in four is a
 * burst, in which each turn also faults. The bursts' sizes are spread evenly over the orders of
 * magnitude up to `most_pages` a turn. So a task's faults do not follow from its time.
 */
_Noreturn static void fault_in_bursts(uint64_t state, uint64_t stretch_turns, double most_pages)
{
    size_t pages = 0;
    for (;;) {
        if (random_below(&state, stretch_turns) == 0) {
            bool is_burst = random_below(&state, 4) == 0;
            pages = is_burst ? (size_t)pow(most_pages, random_unit(&state)) : 0;
        }

        touch_pages(pages);
        burn((uint64_t)(-100e3 * log(random_unit(&state))));
        nap((uint64_t)(-1500e3 * log(random_unit(&state))));
    }
}

int mode_bursts(char **arguments)
{
    uint64_t state = 1;
    uint64_t stretch_turns = MAX(argument(arguments, 0, 1), 1);
    for (int i = 1; arguments[0] && arguments[i]; i++) {
        uint64_t own = random_next(&state);
        if (in_worker("bursts"))
            fault_in_bursts(own, stretch_turns, (double)argument(arguments, i, 0));
    }
    return await_workers();
}

int mode_loop(char **arguments)
{
    touch_pages(argument(arguments, 1, 0));
    for (uint64_t i = 0; i < argument(arguments, 2, 0); i++)
        nap(1000 * MICROSECOND_NS);
    burn(argument(arguments, 0, 100) * 1000 * MICROSECOND_NS);
    return 0;
}
