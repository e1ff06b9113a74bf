#include "timeline/synthetic.h"

#include "base/clock.h"
#include "base/random.h"
#include "result/fields.h"
#include "timeline/population.h"

#define IDLE_CHANCE 0.2
#define MIGRATION_CHANCE 0.05
#define VARIED_INTERVAL_NS (500 * MILLISECOND_NS)

struct synthetic_cpu {
    uint64_t due_ns; /* of its next switch */
    uint64_t since_ns;
    uint32_t number;
    uint32_t running;
    uint32_t queue[SEATS_PER_CPU]; /* of seats; the running one stays in its place */
};

struct scheduler {
    uint64_t random;
    size_t cpu_count;
    struct synthetic_cpu *heap; /* soonest first */
};

static void start_cpus(struct scheduler *scheduler)
{
    for (uint32_t number = 0; number < scheduler->cpu_count; number++) {
        struct synthetic_cpu *cpu = &scheduler->heap[number];
        *cpu = (struct synthetic_cpu){.due_ns = SECOND_NS, .since_ns = SECOND_NS, .number = number};
        for (uint32_t place = 0; place < SEATS_PER_CPU; place++)
            cpu->queue[place] = 1 + number * SEATS_PER_CPU + place;
    }
}

/* The chosen task sometimes comes from another CPU, which gets one of ours in exchange. */
static uint32_t choose_next(struct scheduler *scheduler, struct synthetic_cpu *cpu)
{
    if (cpu->running != IDLE_TASK && random_unit(&scheduler->random) < IDLE_CHANCE)
        return IDLE_TASK;
    size_t place = 0;
    do
        place = random_below(&scheduler->random, SEATS_PER_CPU);
    while (cpu->queue[place] == cpu->running);
    if (random_unit(&scheduler->random) < MIGRATION_CHANCE) {
        struct synthetic_cpu *other =
            &scheduler->heap[random_below(&scheduler->random, scheduler->cpu_count)];
        uint32_t theirs = other->queue[place];
        if (theirs != other->running) {
            other->queue[place] = cpu->queue[place];
            cpu->queue[place] = theirs;
        }
    }
    return cpu->queue[place];
}

static void sift_down(struct scheduler *scheduler)
{
    struct synthetic_cpu sinking = scheduler->heap[0];
    size_t at = 0;
    for (size_t child = 1; child < scheduler->cpu_count; at = child, child = 2 * at + 1) {
        child += child + 1 < scheduler->cpu_count &&
                 scheduler->heap[child + 1].due_ns < scheduler->heap[child].due_ns;
        if (scheduler->heap[child].due_ns >= sinking.due_ns)
            break;
        scheduler->heap[at] = scheduler->heap[child];
    }
    scheduler->heap[at] = sinking;
}

static struct timeline_event next_switch(struct scheduler *scheduler)
{
    struct synthetic_cpu *cpu = &scheduler->heap[0];
    struct timeline_event event = {.kind = EVENT_SWITCH,
                                   .cpu = cpu->number,
                                   .time_ns = cpu->due_ns,
                                   .task = cpu->running,
                                   .next = choose_next(scheduler, cpu),
                                   .slice_ns = cpu->due_ns - cpu->since_ns};
    cpu->running = event.next;
    cpu->since_ns = cpu->due_ns;
    cpu->due_ns += 1 + (uint64_t)(-population_mean_slice_ns(event.next) *
                                  log(random_unit(&scheduler->random)));
    sift_down(scheduler);
    return event;
}

static const struct scenario_result *describe_host(struct pool *pool, struct synthetic_host host)
{
    static const char *const metrics[] = {TIME_METRIC, "cycles", "instructions", "cache-misses"};
    struct scenario_result *about = shape_blank(&scenario_shape, NEW(pool, struct scenario_result));
    about->name = pool_printf(pool, "synthetic-%zu-cpus", host.cpus);
    about->description =
        "Generated: eight processes for each CPU, with mean slices of 10 to 1,280 us";
    about->counters = "none";
    about->metrics = (text_list){(const char **)metrics, 1, 0};
    about->cpus = (double)host.cpus;
    about->interval_ns = 3.0 * SECOND_NS;
    if (host.is_varied) {
        about->description =
            "Generated: eight tasks for each CPU, with threads, cgroups and short lives";
        about->counters = "synthetic";
        about->metrics.count = COUNT_OF(metrics);
        about->interval_ns = VARIED_INTERVAL_NS;
    }
    return about;
}

bool synthetic_generate(struct timeline_writer *writer, const struct result *run,
                        struct synthetic_host host, uint64_t *switches, struct error *err)
{
    SCOPED_POOL(pool);
    struct scheduler scheduler = {(uint64_t)run->seed, host.cpus,
                                  NEW_ARRAY(pool, struct synthetic_cpu, host.cpus)};
    if (!writer_begin(writer, run, describe_host(pool, host), SOURCE_SYNTHETIC, err))
        return false;

    struct population *population = population_new(pool, writer, host, (uint64_t)run->seed);
    start_cpus(&scheduler);
    for (*switches = 0; scheduler.heap[0].due_ns < SECOND_NS + host.duration_ns; ++*switches) {
        population_switch(population, next_switch(&scheduler));
        if (*switches % 1000000 == 0 && !writer_flush(writer, err))
            return false;
        if (interrupt_requested())
            return FAIL(err, "interrupted");
    }
    return writer_end(writer, err);
}
