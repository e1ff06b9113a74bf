#include "host/cpus.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/sysfs.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Eight times what Linux can be built for: a bound on typing errors, not on hosts. */
#define HIGHEST_CPU 65535

static bool parse_range(struct pool *pool, const char *text, bool *chosen, struct error *err)
{
    text_list parts = parse_split(pool, text, ':');
    text_list ends = parse_split(pool, parts.items[0], '-');
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t stride = 1;
    if (parts.count > 2 || ends.count > 2 ||
        !parse_count(ends.items[0], 0, HIGHEST_CPU, &first, err) ||
        !parse_count(ends.items[ends.count - 1], first, HIGHEST_CPU, &last, err) ||
        (parts.count == 2 && !parse_count(parts.items[1], 1, HIGHEST_CPU, &stride, err)))
        return false;
    for (uint64_t cpu = first; cpu <= last; cpu += stride)
        chosen[cpu] = true;
    return true;
}

bool cpus_parse(struct pool *pool, const char *text, cpu_list *cpus, struct error *err)
{
    SCOPED_POOL(scope);
    bool *chosen = NEW_ARRAY(scope, bool, HIGHEST_CPU + 1);
    text_list ranges = parse_split(scope, text, ',');
    EACH(range, ranges)
        if (!parse_range(scope, *range, chosen, err))
            return REJECT(err, "\"%s\" is not a CPU list such as 0-3,8", text);
    *cpus = (cpu_list){0};
    for (int cpu = 0; cpu <= HIGHEST_CPU; cpu++)
        if (chosen[cpu])
            PUSH(pool, *cpus, cpu);
    return true;
}

const char *cpus_format(struct pool *pool, cpu_list cpus)
{
    text_list ranges = {0};
    for (size_t first = 0, last = 0; first < cpus.count; first = ++last) {
        while (last + 1 < cpus.count && cpus.items[last + 1] == cpus.items[last] + 1)
            last++;
        PUSH(pool, ranges,
             first == last ? pool_printf(pool, "%d", cpus.items[first])
                           : pool_printf(pool, "%d-%d", cpus.items[first], cpus.items[last]));
    }
    return text_join(pool, ranges, ",");
}

bool cpus_contain(cpu_list cpus, int cpu)
{
    EACH(member, cpus)
        if (*member == cpu)
            return true;
    return false;
}

cpu_list cpus_from_file(struct pool *pool, const char *path)
{
    const char *text = file_text(pool, path);
    cpu_list cpus = {0};
    struct error ignored;
    return text && cpus_parse(pool, text, &cpus, &ignored) ? cpus : (cpu_list){0};
}

cpu_list cpus_online(struct pool *pool)
{
    return cpus_from_file(pool, "/sys/devices/system/cpu/online");
}

int cpus_limit(void)
{
    static int limit; /* fixed at boot */
    if (!limit) {
        SCOPED_POOL(pool);
        cpu_list possible = cpus_from_file(pool, "/sys/devices/system/cpu/possible");
        limit = possible.count ? possible.items[possible.count - 1] + 1
                               : (int)sysconf(_SC_NPROCESSORS_CONF);
    }
    return limit;
}

#define MASK_SIZE CPU_ALLOC_SIZE(HIGHEST_CPU + 1)

cpu_list cpus_allowed(struct pool *pool)
{
    cpu_set_t *mask = pool_alloc(pool, MASK_SIZE, 1);
    cpu_list cpus = {0};
    if (sched_getaffinity(0, MASK_SIZE, mask) != 0)
        return cpus_online(pool);
    for (int cpu = 0; cpu <= HIGHEST_CPU; cpu++)
        if (CPU_ISSET_S(cpu, MASK_SIZE, mask))
            PUSH(pool, cpus, cpu);
    return cpus;
}

bool cpus_pin(cpu_list cpus)
{
    SCOPED_POOL(pool);
    cpu_set_t *mask = pool_alloc(pool, MASK_SIZE, 1);
    EACH(cpu, cpus)
        CPU_SET_S(*cpu, MASK_SIZE, mask);
    return sched_setaffinity(0, MASK_SIZE, mask) == 0;
}

/* `times` is what follows the first word on a CPU's line of /proc/stat. */
static struct machine_load load_from(char *times)
{
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, FIELD_COUNT };
    double ns[FIELD_COUNT];
    for (int field = 0; field < FIELD_COUNT; field++)
        ns[field] = strtod(times, &times) * 1e9 / (double)sysconf(_SC_CLK_TCK);
    return (struct machine_load){.busy_ns =
                                     ns[USER] + ns[NICE] + ns[SYSTEM] + ns[IRQ] + ns[SOFTIRQ],
                                 .stolen_ns = ns[STEAL],
                                 .interrupt_ns = ns[IRQ] + ns[SOFTIRQ]};
}

struct machine_load machine_load_now(void)
{
    SCOPED_POOL(pool);
    const char *text = file_text(pool, "/proc/stat");
    const char *switches = text ? strstr(text, "\nctxt ") : NULL;
    if (!switches)
        return (struct machine_load){NAN, NAN, NAN, NAN};
    struct machine_load load = load_from((char *)text + strlen("cpu"));
    load.switches = strtod(switches + strlen("\nctxt "), NULL);
    return load;
}

struct machine_load machine_load_since(struct machine_load before)
{
    struct machine_load now = machine_load_now();
    return (struct machine_load){now.busy_ns - before.busy_ns, now.stolen_ns - before.stolen_ns,
                                 now.switches - before.switches,
                                 now.interrupt_ns - before.interrupt_ns};
}

double *cpus_busy_ns(struct pool *pool)
{
    double *busy_ns = NEW_ARRAY(pool, double, (size_t)cpus_limit());
    char *at = (char *)file_text(pool, "/proc/stat");
    while (at && (at = strstr(at, "\ncpu"))) {
        long cpu = strtol(at + strlen("\ncpu"), &at, 10);
        if (cpu >= 0 && cpu < cpus_limit())
            busy_ns[cpu] = load_from(at).busy_ns;
    }
    return busy_ns;
}

cpu_list cpus_tickless(struct pool *pool)
{
    return cpus_from_file(pool, sysfs_path(pool, "devices/system/cpu/nohz_full"));
}
