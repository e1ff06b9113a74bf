#include "timeline/population.h"

#include "base/clock.h"
#include "base/random.h"

#include <string.h>

#define SHORTEST_MEAN_SLICE_NS 10e3
#define MEAN_IDLE_NS 200e3
#define FIRST_ID 1000

/* The rest is for a varied host. These seats of two CPUs are the threads of one process. */
#define THREADED_SEATS (1 << 0 | 1 << 1 | 1 << 6)
#define CGROUPS 12
#define FIRST_CGROUP_ID 100
/* This seat of one CPU in eight holds one short process after another. */
#define SHORT_SEAT 4
#define CPUS_PER_SHORT_SEAT 8
#define LONGEST_SHORT_LIFE 32
#define IDS_PER_SHORT_SEAT 256

#define MEAN_PHASE_NS 20e6
#define IDLE_GHZ 0.05
/* What a slice loses to cold caches, however short it is. */
#define COLD_CYCLES 2000
#define COLD_MISSES 40
#define TAIL_EXPONENT 1.5
#define LONGEST_TAIL 1000

/* How a task behaves for a while. */
struct phase {
    double ghz;
    double instructions_per_cycle;
    double misses_per_instruction;
};

struct seat {
    uint32_t number; /* of its task, in the timeline */
    struct timeline_task task;
    struct phase phase;
    uint32_t slices_left; /* 0 for one that lives on */
    uint32_t births;
    bool will_exec;
};

struct population {
    struct timeline_writer *writer;
    struct synthetic_host host;
    uint64_t random;
    struct seat *seats;
    uint32_t seat_count;
    uint32_t task_count;
    __u64 (*readings)[COUNTER_MAX];
};

/* Each CPU starts with one seat of every kind: mean slices of 10, 20, 40, ... 1,280 us. */
double population_mean_slice_ns(uint32_t seat)
{
    return seat == IDLE_TASK ? MEAN_IDLE_NS
                             : ldexp(SHORTEST_MEAN_SLICE_NS, (int)((seat - 1) % SEATS_PER_CPU));
}

static struct phase draw_phase(uint64_t *random)
{
    struct phase phase = {.ghz = 1.5 + 2 * random_unit(random)};
    phase.instructions_per_cycle = fmin(exp(0.6 * random_normal(random)), 5);
    phase.misses_per_instruction = 1e-3 * exp(1.2 * random_normal(random));
    return phase;
}

static uint32_t draw_life(uint64_t *random)
{
    return (uint32_t)pow(LONGEST_SHORT_LIFE, random_unit(random));
}

static void write_task(struct population *self, struct timeline_event event, enum event_kind kind,
                       const struct seat *seat)
{
    event.kind = kind;
    event.task = seat->number;
    writer_add(self->writer, &event, &seat->task);
}

static void vary(struct population *self, struct seat *seat)
{
    uint32_t cpu = (seat->number - 1) / SEATS_PER_CPU;
    uint32_t kind = (seat->number - 1) % SEATS_PER_CPU;
    const struct seat *leader = &self->seats[cpu / 2 * 2 * SEATS_PER_CPU + 1];
    seat->phase = draw_phase(&self->random);
    seat->task.cgroup_id = FIRST_CGROUP_ID + random_below(&self->random, CGROUPS);
    if (THREADED_SEATS & 1 << kind) {
        seat->task.pid = seat->task.local_pid = leader->task.pid;
        seat->task.cgroup_id = leader->task.cgroup_id;
        snprintf(seat->task.name, COMM_SIZE, "threaded");
    }
    if (kind == SHORT_SEAT && cpu % CPUS_PER_SHORT_SEAT == 0) {
        seat->slices_left = draw_life(&self->random);
        snprintf(seat->task.name, COMM_SIZE, "short");
    }
}

struct population *population_new(struct pool *pool, struct timeline_writer *writer,
                                  struct synthetic_host host, uint64_t seed)
{
    struct population *self = NEW(pool, struct population);
    uint32_t count = (uint32_t)host.cpus * SEATS_PER_CPU;
    *self = (struct population){writer,
                                host,
                                ~seed,
                                NEW_ARRAY(pool, struct seat, count + 1),
                                count,
                                count,
                                pool_alloc(pool, host.cpus, sizeof *self->readings)};
    struct timeline_event start = {.kind = EVENT_CGROUP, .time_ns = SECOND_NS, .cpu = CPU_UNKNOWN};
    for (int cgroup = 0; host.is_varied && cgroup < CGROUPS; cgroup++) {
        start.cgroup_id = FIRST_CGROUP_ID + (uint64_t)cgroup;
        start.cgroup_name = pool_printf(pool, "service-%d", cgroup + 1);
        writer_add(writer, &start, NULL);
    }

    for (uint32_t number = 1; number <= count; number++) {
        struct seat *seat = &self->seats[number];
        uint32_t id = FIRST_ID + number;
        *seat = (struct seat){
            number, .task = {id, id, id, .workload = 1, .process_start_ns = 1, .start_ns = 1}};
        snprintf(seat->task.name, COMM_SIZE, "slice-%uus",
                 (unsigned int)(population_mean_slice_ns(number) / 1000) % 10000);
        if (host.is_varied)
            vary(self, seat);
        write_task(self, start, EVENT_EXISTING, seat);
    }
    return self;
}

/* Misses have a Pareto tail, whose mean is about 1. */
static void count_slice(struct population *self, struct seat *seat, double slice_ns,
                        __u64 *readings)
{
    if (seat->number == IDLE_TASK) {
        readings[0] += (__u64)(IDLE_GHZ * slice_ns);
        return;
    }

    if (random_unit(&self->random) < 1 - exp(-slice_ns / MEAN_PHASE_NS))
        seat->phase = draw_phase(&self->random);
    double cycles = seat->phase.ghz * slice_ns;
    double instructions = fmax(cycles - COLD_CYCLES, cycles / 10) *
                          seat->phase.instructions_per_cycle *
                          exp(0.3 * random_normal(&self->random));
    double tail = fmin(pow(random_unit(&self->random), -1 / TAIL_EXPONENT), LONGEST_TAIL) *
                  (TAIL_EXPONENT - 1) / TAIL_EXPONENT;
    readings[0] += (__u64)cycles;
    readings[1] += (__u64)instructions;
    readings[2] += (__u64)(COLD_MISSES + instructions * seat->phase.misses_per_instruction * tail);
}

/* It has the ids of its seat in turn, and so in the end one that has been used before. */
static struct seat child_of(struct population *self, const struct seat *parent, uint32_t seat,
                            uint64_t now_ns)
{
    uint32_t births = parent->births + 1;
    uint32_t id = FIRST_ID + seat + self->seat_count * (births % IDS_PER_SHORT_SEAT);
    struct seat child = {++self->task_count,
                         {id, id, id, 1, now_ns, parent->task.cgroup_id, {0}, "short", now_ns},
                         .births = births,
                         .will_exec = true};
    child.phase = draw_phase(&self->random);
    child.slices_left = draw_life(&self->random);
    return child;
}

void population_switch(struct population *population, struct timeline_event event)
{
    uint32_t position = event.task;
    struct seat *seat = &population->seats[position];
    event.task = seat->number;
    event.next = population->seats[event.next].number;
    if (position != IDLE_TASK) {
        event.runtime_ns = seat->task.totals[TOTAL_RUNTIME_NS] += event.slice_ns;
        seat->task.totals[TOTAL_SWITCHES]++;
    }
    if (population->host.is_varied) {
        count_slice(population, seat, (double)event.slice_ns, population->readings[event.cpu]);
        memcpy(event.readings, population->readings[event.cpu], sizeof event.readings);
    }

    if (seat->will_exec)
        write_task(population, event, EVENT_EXEC, seat);
    seat->will_exec = false;
    if (!seat->slices_left || --seat->slices_left) {
        writer_add(population->writer, &event, NULL);
        return;
    }

    /* Its last act is to fork its successor. */
    struct seat child = child_of(population, seat, position, event.time_ns);
    event.parent = seat->number;
    write_task(population, event, EVENT_FORK, &child);
    write_task(population, event, EVENT_EXIT, seat);
    writer_add(population->writer, &event, NULL);
    write_task(population, event, EVENT_FREE, seat);
    *seat = child;
}
