#include "host/counters.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/sysfs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *events;
} sets[] = {
    [COUNTERS_AUTO] = {"auto", "cycles,instructions,cache-misses"},
    [COUNTERS_HARDWARE] = {"hardware", "cycles,instructions,cache-misses"},
    [COUNTERS_SOFTWARE] = {"software", "cpu-clock,page-faults,context-switches"},
    [COUNTERS_NONE] = {"none", NULL},
};

bool counter_choice_parse(const char *text, enum counter_choice *choice, struct error *err)
{
    size_t row = 0;
    if (!PARSE_NAME(text, "counter set", sets, &row, err))
        return false;
    *choice = (enum counter_choice)row;
    return true;
}

const char *counter_choice_name(enum counter_choice choice)
{
    return sets[choice].name;
}

/* A hybrid CPU has a PMU for each core type. Elsewhere this is empty. */
static text_list core_type_pmus(struct pool *pool)
{
    return file_glob(pool, sysfs_path(pool, "bus/event_source/devices/cpu_*/"));
}

static uint64_t config_on_pmu(struct pool *pool, uint64_t config, const char *pmu)
{
    double type = file_number(pool_printf(pool, "%stype", pmu), NULL);
    return isnan(type) ? config : config | (uint64_t)type << PERF_PMU_TYPE_SHIFT;
}

uint64_t hybrid_config(uint64_t config, int cpu)
{
    SCOPED_POOL(pool);
    text_list pmus = core_type_pmus(pool);
    EACH(pmu, pmus)
        if (cpus_contain(cpus_from_file(pool, pool_printf(pool, "%scpus", *pmu)), cpu))
            return config_on_pmu(pool, config, *pmu);
    return config;
}

static bool is_generic(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static struct perf_event_attr attributes_of(struct event event)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = event.type,
        .config = event.config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
}

static bool open_one(struct pool *pool, struct perf_event_attr attributes, pid_t pid, int cpu,
                     struct counter *counter, struct error *err)
{
    int fd = pool_fd(
        pool, (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
    const char *name = counter->event.name;
    if (fd >= 0) {
        PUSH(pool, counter->fds, (struct counter_fd){cpu, fd});
        return true;
    }
    if (errno == EMFILE)
        return FAIL(err, "%s: out of file descriptors; raise the hard limit (ulimit -Hn)", name);
    if (errno == ENOENT || errno == EOPNOTSUPP)
        return FAIL(err, "%s: this host's PMU, if it has one, does not count it", name);
    return FAIL(err, "%s: cannot open the perf event: %m", name);
}

static bool open_on_each_cpu(struct pool *pool, struct perf_event_attr attributes,
                             struct counter *counter, struct error *err)
{
    cpu_list online = cpus_online(pool);
    EACH(cpu, online) {
        struct perf_event_attr own = attributes;
        if (is_generic(own.type))
            own.config = hybrid_config(own.config, *cpu);
        if (!open_one(pool, own, -1, *cpu, counter, err))
            return false;
    }
    return true;
}

bool counter_open(struct pool *pool, struct event event, struct counter *counter, struct error *err)
{
    *counter = (struct counter){.event = event};
    return open_on_each_cpu(pool, attributes_of(event), counter, err);
}

bool counter_open_sampling(struct pool *pool, struct event event, uint64_t period,
                           struct counter *counter, struct error *err)
{
    *counter = (struct counter){.event = event};
    struct perf_event_attr attributes = attributes_of(event);
    attributes.sample_period = period;
    attributes.disabled = true;
    return open_on_each_cpu(pool, attributes, counter, err);
}

bool counter_open_inherited(struct pool *pool, struct event event, pid_t pid,
                            struct counter *counter, struct error *err)
{
    *counter = (struct counter){.event = event};
    struct perf_event_attr attributes = attributes_of(event);
    attributes.disabled = attributes.inherit = attributes.enable_on_exec = true;
    text_list pmus = is_generic(event.type) ? core_type_pmus(pool) : (text_list){0};
    EACH(pmu, pmus) {
        attributes.config = config_on_pmu(pool, event.config, *pmu);
        if (!open_one(pool, attributes, pid, -1, counter, err))
            return false;
    }
    return pmus.count || open_one(pool, attributes, pid, -1, counter, err);
}

static void open_events(struct pool *pool, event_list events, struct counters *counters)
{
    *counters = (struct counters){.set = sets[COUNTERS_SOFTWARE].name};
    EACH(event, events) {
        struct counter counter;
        struct error why;
        if (!counter_open(pool, *event, &counter, &why)) {
            PUSH(pool, counters->missing, pool_strdup(pool, why.message));
            continue;
        }
        PUSH(pool, counters->open, counter);
        if (event->type != PERF_TYPE_SOFTWARE)
            counters->set = sets[COUNTERS_HARDWARE].name;
    }
}

bool counters_open(struct pool *pool, enum counter_choice choice, event_list events,
                   struct counters *counters, struct error *err)
{
    bool chosen = events.count > 0;
    *counters = (struct counters){.set = sets[COUNTERS_NONE].name};
    if (!chosen && choice == COUNTERS_NONE)
        return true;
    if (!chosen && !events_parse(pool, sets[choice].events, &events, err))
        return false;
    open_events(pool, events, counters);
    if (counters->open.count)
        return true;
    if (!chosen && choice == COUNTERS_AUTO)
        return counters_open(pool, COUNTERS_SOFTWARE, (event_list){0}, counters, err);
    return FAIL(err, "no counter opens (%s); choose others with --counters or --events",
                text_join(pool, counters->missing, "; "));
}

struct reading counter_read_fd(int fd)
{
    struct reading reading;
    return read(fd, &reading, sizeof reading) == sizeof reading ? reading : (struct reading){0};
}

struct reading counter_read(const struct counter *counter)
{
    struct reading total = {0};
    EACH(open, counter->fds) {
        struct reading reading = counter_read_fd(open->fd);
        total.count += reading.count;
        total.running_ns += reading.running_ns;
        /* A task's counters on the core types of a hybrid CPU are all enabled for the same time. */
        total.enabled_ns = reading.enabled_ns + (open->cpu < 0 ? 0 : total.enabled_ns);
    }
    return total;
}

double reading_scale(struct reading before, struct reading after)
{
    if (after.running_ns <= before.running_ns || after.enabled_ns <= before.enabled_ns)
        return NAN;
    return (double)(after.enabled_ns - before.enabled_ns) /
           (double)(after.running_ns - before.running_ns);
}
