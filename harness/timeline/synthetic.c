#include "timeline/synthetic.h"

#include "base/clock.h"
#include "base/random.h"
#include "result/fields.h"

#define TASKS_PER_CPU 8
#define SHORTEST_MEAN_SLICE_NS 10e3
#define MEAN_IDLE_NS 200e3
#define IDLE_CHANCE 0.2
#define MIGRATION_CHANCE 0.05
#define FIRST_ID 1000

struct synthetic_cpu {
    uint64_t due_ns; /* of its next switch */
    uint64_t since_ns;
    uint32_t number;
    uint32_t running;
    uint32_t queue[TASKS_PER_CPU]; /* task numbers; the running one stays in its place */
};

struct machine {
    uint64_t random;
    size_t cpu_count;
    struct synthetic_cpu *heap; /* soonest first */
    uint64_t *runtimes_ns;
};

/* Each CPU starts with one task of every kind: mean slices of 10, 20, 40, ... 1,280 us. */
static double mean_slice_ns(uint32_t task)
{
    return task == IDLE_TASK ? MEAN_IDLE_NS
                             : ldexp(SHORTEST_MEAN_SLICE_NS, (int)((task - 1) % TASKS_PER_CPU));
}

static void add_tasks(struct timeline_writer *writer, struct machine *machine)
{
    for (uint32_t number = 1; number <= machine->cpu_count * TASKS_PER_CPU; number++) {
        struct synthetic_cpu *cpu = &machine->heap[(number - 1) / TASKS_PER_CPU];
        struct timeline_task task = {.tid = FIRST_ID + number,
                                     .pid = FIRST_ID + number,
                                     .local_pid = FIRST_ID + number,
                                     .workload = 1,
                                     .process_start_ns = 1};
        snprintf(task.name, sizeof task.name, "slice-%uus",
                 (unsigned int)(mean_slice_ns(number) / 1000) % 10000);
        writer_add(
            writer,
            &(struct timeline_event){.kind = EVENT_EXISTING, .time_ns = SECOND_NS, .task = number},
            &task);
        cpu->number = (number - 1) / TASKS_PER_CPU;
        cpu->since_ns = cpu->due_ns = SECOND_NS;
        cpu->queue[(number - 1) % TASKS_PER_CPU] = number;
    }
}

/* The chosen task sometimes comes from another CPU, which gets one of ours in exchange. */
static uint32_t choose_next(struct machine *machine, struct synthetic_cpu *cpu)
{
    if (cpu->running != IDLE_TASK && random_unit(&machine->random) < IDLE_CHANCE)
        return IDLE_TASK;
    size_t place = 0;
    do
        place = random_below(&machine->random, TASKS_PER_CPU);
    while (cpu->queue[place] == cpu->running);
    if (random_unit(&machine->random) < MIGRATION_CHANCE) {
        struct synthetic_cpu *other =
            &machine->heap[random_below(&machine->random, machine->cpu_count)];
        uint32_t theirs = other->queue[place];
        if (theirs != other->running) {
            other->queue[place] = cpu->queue[place];
            cpu->queue[place] = theirs;
        }
    }
    return cpu->queue[place];
}

static void sift_down(struct machine *machine)
{
    struct synthetic_cpu sinking = machine->heap[0];
    size_t at = 0;
    for (size_t child = 1; child < machine->cpu_count; at = child, child = 2 * at + 1) {
        child += child + 1 < machine->cpu_count &&
                 machine->heap[child + 1].due_ns < machine->heap[child].due_ns;
        if (machine->heap[child].due_ns >= sinking.due_ns)
            break;
        machine->heap[at] = machine->heap[child];
    }
    machine->heap[at] = sinking;
}

static struct timeline_event next_switch(struct machine *machine)
{
    struct synthetic_cpu *cpu = &machine->heap[0];
    struct timeline_event event = {.kind = EVENT_SWITCH,
                                   .cpu = cpu->number,
                                   .time_ns = cpu->due_ns,
                                   .task = cpu->running,
                                   .next = choose_next(machine, cpu)};
    if (cpu->running != IDLE_TASK)
        event.runtime_ns = machine->runtimes_ns[cpu->running] += cpu->due_ns - cpu->since_ns;
    cpu->running = event.next;
    cpu->since_ns = cpu->due_ns;
    cpu->due_ns += 1 + (uint64_t)(-mean_slice_ns(event.next) * log(random_unit(&machine->random)));
    sift_down(machine);
    return event;
}

bool synthetic_generate(struct timeline_writer *writer, const struct result *run, size_t cpu_count,
                        uint64_t duration_ns, uint64_t *switches, struct error *err)
{
    SCOPED_POOL(pool);
    struct machine machine = {(uint64_t)run->seed, cpu_count,
                              NEW_ARRAY(pool, struct synthetic_cpu, cpu_count),
                              NEW_ARRAY(pool, uint64_t, cpu_count * TASKS_PER_CPU + 1)};
    struct scenario_result *about = shape_blank(&scenario_shape, NEW(pool, struct scenario_result));
    about->name = pool_printf(pool, "synthetic-%zu-cpus", cpu_count);
    about->description =
        "Generated: eight processes for each CPU, with mean slices of 10 to 1,280 us";
    about->counters = "none";
    about->cpus = (double)cpu_count;
    about->interval_ns = 3.0 * SECOND_NS;
    PUSH(pool, about->metrics, TIME_METRIC);
    if (!writer_begin(writer, run, about, SOURCE_SYNTHETIC, err))
        return false;
    add_tasks(writer, &machine);
    for (*switches = 0; machine.heap[0].due_ns < SECOND_NS + duration_ns; ++*switches) {
        struct timeline_event event = next_switch(&machine);
        writer_add(writer, &event, NULL);
        if (*switches % 1000000 == 0 && !writer_flush(writer, err))
            return false;
        if (interrupt_requested())
            return FAIL(err, "interrupted");
    }
    return writer_end(writer, err);
}
