#include "host/counters.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/sysfs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <string.h>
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

text_list core_type_pmus(struct pool *pool)
{
    return file_glob(pool, sysfs_path(pool, "bus/event_source/devices/cpu_*/"));
}

/* An event that is given as PMU/NAME/ keeps to that PMU, though its type may be that of raw events.
 */
static bool follows_core_type(struct event event)
{
    return event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE ||
           (event.type == PERF_TYPE_RAW && !strchr(event.name, '/'));
}

static struct event event_on_pmu(struct event event, const char *pmu)
{
    SCOPED_POOL(pool);
    double type = file_number(pool_printf(pool, "%stype", pmu), NULL);
    if (isnan(type) || !follows_core_type(event))
        return event;
    if (event.type == PERF_TYPE_RAW)
        event.type = (uint32_t)type;
    else
        event.config |= (uint64_t)type << PERF_PMU_TYPE_SHIFT;
    return event;
}

struct event event_on_cpu(struct event event, int cpu)
{
    SCOPED_POOL(pool);
    text_list pmus = core_type_pmus(pool);
    EACH(pmu, pmus)
        if (cpus_contain(cpus_from_file(pool, pool_printf(pool, "%scpus", *pmu)), cpu))
            return event_on_pmu(event, *pmu);
    return event;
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

/* One that opens on only some CPUs is closed again, or it would keep its place on their PMUs. */
static bool open_on_each_cpu(struct pool *pool, struct event event, uint64_t period,
                             struct counter *counter, struct error *err)
{
    struct pool *own = pool_new();
    cpu_list online = cpus_online(own);
    bool opened = true;
    *counter = (struct counter){.event = event};
    for (size_t i = 0; opened && i < online.count; i++) {
        struct perf_event_attr attributes = attributes_of(event_on_cpu(event, online.items[i]));
        attributes.sample_period = period;
        attributes.disabled = period != 0;
        opened = open_one(own, attributes, -1, online.items[i], counter, err);
    }
    return pool_keep_if(pool, own, opened);
}

bool counter_open(struct pool *pool, struct event event, struct counter *counter, struct error *err)
{
    return open_on_each_cpu(pool, event, 0, counter, err);
}

bool counter_open_sampling(struct pool *pool, struct event event, uint64_t period,
                           struct counter *counter, struct error *err)
{
    return open_on_each_cpu(pool, event, period, counter, err);
}

bool counter_open_inherited(struct pool *pool, struct event event, pid_t pid, bool user_mode_only,
                            struct counter *counter, struct error *err)
{
    text_list pmus = follows_core_type(event) ? core_type_pmus(pool) : (text_list){0};
    *counter = (struct counter){.event = event};
    for (size_t i = 0; i == 0 || i < pmus.count; i++) {
        struct perf_event_attr attributes =
            attributes_of(pmus.count ? event_on_pmu(event, pmus.items[i]) : event);
        attributes.disabled = attributes.inherit = attributes.enable_on_exec = true;
        attributes.exclude_kernel = user_mode_only;
        if (!open_one(pool, attributes, pid, -1, counter, err))
            return false;
    }
    return true;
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

bool counters_have_pmu(void)
{
    SCOPED_POOL(pool);
    struct counters counters;
    struct error ignored;
    return counters_open(pool, COUNTERS_HARDWARE, (event_list){0}, &counters, &ignored);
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
