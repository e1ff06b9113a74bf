#include "host/loader.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/access.h"
#include "host/constants.h"
#include "host/tracepoint.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#define VERIFIER_LOG_END "-- END PROG LOAD LOG --"
#define VERIFIER_LINES_SHOWN 12

/* libbpf explains failures through one global hook. These hold the parts worth showing. */
static char last_warning[512];
static char verifier_tail[2048];

static void keep_verifier_tail(struct pool *pool, char *log, char *end)
{
    *end = '\0';
    text_list lines = parse_split(pool, log, '\n');
    text_list tail = {0};
    for (size_t i = lines.count > VERIFIER_LINES_SHOWN ? lines.count - VERIFIER_LINES_SHOWN : 1;
         i < lines.count; i++)
        if (*lines.items[i])
            PUSH(pool, tail, text_shorten(pool, text_printable(pool, lines.items[i]), 160));
    snprintf(verifier_tail, sizeof verifier_tail, "%s", text_join(pool, tail, "\n  "));
}

/* After a failure, libbpf's outer layers each repeat that there was one, or guess at why. */
static bool is_echo(const char *warning)
{
    static const char *const echoes[] = {
        "failed to load object",   "Retrying without BTF",
        "': failed to load: ",     "failed to prepare load attributes",
        "BPF program load failed", "try raising 'ulimit -l'"};
    for (size_t i = 0; i < COUNT_OF(echoes); i++)
        if (strstr(warning, echoes[i]))
            return true;
    return false;
}

static int keep_warning(enum libbpf_print_level level, const char *format, va_list args)
{
    char *text = NULL;
    if (level != LIBBPF_WARN || vasprintf(&text, format, args) < 0)
        return 0;
    SCOPED_POOL(pool);
    pool_defer(pool, free, text);
    char *log_end = strstr(text, VERIFIER_LOG_END);
    if (log_end)
        keep_verifier_tail(pool, text, log_end);
    else if (!is_echo(text))
        snprintf(last_warning, sizeof last_warning, "%.*s", (int)strcspn(text, "\n"), text);
    return 0;
}

static void forget_warnings(void)
{
    libbpf_set_print(keep_warning);
    last_warning[0] = verifier_tail[0] = '\0';
}

static void close_object(void *object)
{
    bpf_object__close(object);
}

struct bpf_object *loader_open(struct pool *pool, const void *image, size_t size, struct error *err)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "sm");
    forget_warnings();
    struct bpf_object *object = bpf_object__open_mem(image, size, &options);
    if (object)
        pool_defer(pool, close_object, object);
    else if (errno == EMFILE) /* a recent libbpf takes a descriptor for each map here */
        FAIL(err, "out of file descriptors; raise the hard limit (ulimit -Hn)");
    else
        REJECT(err, "libbpf cannot open it (%s)", *last_warning ? last_warning : strerror(errno));
    return object;
}

struct bpf_object *loader_open_embedded(struct pool *pool, embedded_object *embedded,
                                        struct error *err)
{
    size_t size = 0;
    const void *image = embedded(&size);
    struct bpf_object *object = loader_open(pool, image, size, err);
    struct error reads_no_counters;
    if (object && kernel_lacks_read_value())
        constant_set(object, "older_read_helper", "true", &reads_no_counters);
    return object;
}

bool loader_resize(struct bpf_object *object, const char *map, size_t entries, struct error *err)
{
    struct bpf_map *found = bpf_object__find_map_by_name(object, map);
    return (found && bpf_map__set_max_entries(found, (__u32)entries) == 0) ||
           FAIL(err, "it has no map \"%s\" to resize", map);
}

size_t loader_ring_size(size_t per_cpu, size_t least, size_t most)
{
    SCOPED_POOL(pool);
    size_t wanted = MIN(per_cpu * cpus_online(pool).count, most);
    while (least < wanted)
        least *= 2;
    return least;
}

/* libbpf takes a feature probe that ran out of descriptors for a feature that the kernel lacks. */
static bool descriptors_are_scarce(void)
{
    enum { SPARE = 32 };
    SCOPED_POOL(pool);
    for (int i = 0; i < SPARE; i++)
        if (pool_fd(pool, open("/", O_PATH | O_CLOEXEC)) < 0)
            return true;
    return false;
}

bool loader_load(struct bpf_object *object, struct error *err)
{
    forget_warnings();
    int code = -bpf_object__load(object);
    if (code == 0)
        return true;
    code = descriptors_are_scarce() ? EMFILE : code;
    errno = code;
    if (code == EMFILE)
        return FAIL(err, "out of file descriptors; raise the hard limit (ulimit -Hn)");
    if (*verifier_tail)
        return REJECT(err, "the verifier refused the program; its log ends:\n  %s", verifier_tail);
    return FAIL(err, "cannot load: %s%s%s", strerror(code), *last_warning ? "; " : "",
                last_warning);
}

/* Of a verifier's log, the line before its closing statistics says what is wrong. */
const char *loader_cause_in_brief(struct pool *pool, const struct error *err)
{
    text_list lines = parse_split(pool, err->message, '\n');
    while (lines.count > 1 && text_starts(lines.items[lines.count - 1], "processed "))
        lines.count--;
    return lines.count > 1 || !strchr(err->message, '\n') ? lines.items[lines.count - 1]
                                                          : strerror(err->code);
}

bool loader_fill_events(struct bpf_object *object, const char *map, const struct counter *counter,
                        struct error *err)
{
    struct bpf_map *events = bpf_object__find_map_by_name(object, map);
    EACH(open, counter->fds)
        if (events && bpf_map_update_elem(bpf_map__fd(events), &open->cpu, &open->fd, BPF_ANY) != 0)
            return FAIL(err, "cannot put %s for CPU %d in %s: %m", counter->event.name, open->cpu,
                        map);
    return true;
}

void loader_fill_readings(struct bpf_object *object, const char *const maps[COUNTER_MAX],
                          const struct counters *counters)
{
    for (size_t i = 0; i < MIN(counters->open.count, COUNTER_MAX); i++) {
        const struct bpf_map *map = bpf_object__find_map_by_name(object, maps[i]);
        EACH(open, counters->open.items[i].fds) {
            uint64_t count = counter_read_fd(open->fd).count;
            if (map && bpf_map__type(map) == BPF_MAP_TYPE_ARRAY &&
                bpf_map__value_size(map) == sizeof count)
                bpf_map_update_elem(bpf_map__fd(map), &open->cpu, &count, BPF_ANY);
        }
    }
}

bool loader_fill_counters(struct bpf_object *object, const struct counters *counters,
                          struct error *err)
{
    static const char *const maps[COUNTER_MAX] = {"sm_events0", "sm_events1", "sm_events2"};
    for (size_t i = 0; i < MIN(counters->open.count, COUNTER_MAX); i++)
        if (!loader_fill_events(object, maps[i], &counters->open.items[i], err))
            return false;
    return true;
}

static void destroy_link(void *link)
{
    bpf_link__destroy(link);
}

bool loader_keep_link(struct pool *pool, struct bpf_link *link, struct bpf_program *program,
                      struct error *err)
{
    enum bpf_attach_type type = bpf_program__expected_attach_type(program);
    if (!link && errno == ENOENT && (type == BPF_TRACE_FENTRY || type == BPF_TRACE_FEXIT))
        return FAIL(err,
                    "cannot attach %s again, which takes Linux 5.13; give --passes accuracy, or "
                    "choose another program with program=NAME",
                    bpf_program__name(program));
    if (!link)
        return FAIL(err, "cannot attach %s to %s: %m", bpf_program__name(program),
                    bpf_program__section_name(program));
    pool_defer(pool, destroy_link, link);
    return true;
}

/* The program stays attached until the event's descriptor closes. */
static bool attach_to_event(struct bpf_program *program, int event_fd, struct error *err)
{
    return (ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)) == 0 &&
            ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0) == 0) ||
           loader_keep_link(NULL, NULL, program, err);
}

bool loader_attach(struct pool *pool, struct bpf_program *program, struct error *err)
{
    if (bpf_program__type(program) != BPF_PROG_TYPE_TRACEPOINT)
        return loader_keep_link(pool, bpf_program__attach(program), program, err);
    const char *slash = strchr(bpf_program__section_name(program), '/');
    return tracepoint_attach(pool, slash ? slash + 1 : "", bpf_program__fd(program), err);
}

bool loader_attach_to_overflows(struct pool *pool, struct bpf_program *program, struct event event,
                                uint64_t period, struct error *err)
{
    struct counter counter;
    if (!counter_open_sampling(pool, event, period, &counter, err))
        return false;
    EACH(open, counter.fds)
        if (!attach_to_event(program, open->fd, err))
            return false;
    return true;
}

bool loader_attach_to_timers(struct pool *pool, struct bpf_program *program, uint64_t period_ns,
                             struct error *err)
{
    static const struct event clock = {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
                                       TRUTH_RUNTIME};
    return loader_attach_to_overflows(pool, program, clock, period_ns, err);
}

/* The others are run by the harness, on its own time. */
static bool runs_on_events(const struct bpf_program *program)
{
    return bpf_program__autoload(program) &&
           bpf_program__expected_attach_type(program) != BPF_TRACE_ITER &&
           !text_equal(bpf_program__section_name(program), "raw_tp");
}

bool loader_attach_all(struct pool *pool, struct bpf_object *object, uint64_t period_ns,
                       struct error *err)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object) {
        if (!runs_on_events(program))
            continue;
        bool timed = bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT;
        if (!(timed ? loader_attach_to_timers(pool, program, period_ns, err)
                    : loader_attach(pool, program, err)))
            return false;
    }
    return true;
}

bool loader_stats(struct bpf_object *object, struct program_stats *stats, struct error *err)
{
    struct bpf_program *program = NULL;
    *stats = (struct program_stats){0};
    bpf_object__for_each_program(program, object) {
        struct program_stats own = {0};
        if (runs_on_events(program) && !program_stats_read(bpf_program__fd(program), &own, err))
            return false;
        stats->run_time_ns += own.run_time_ns;
        stats->run_count += own.run_count;
        stats->recursion_misses += own.recursion_misses;
    }
    return true;
}

double loader_map_bytes(struct bpf_object *object)
{
    struct bpf_map *map = NULL;
    double bytes = 0;
    bpf_object__for_each_map(map, object)
        if (bpf_map__fd(map) >= 0)
            bytes += map_bytes_of(bpf_map__fd(map));
    return bytes;
}

void *loader_per_cpu(struct pool *pool, struct bpf_object *object, const char *map, size_t *count,
                     struct error *err)
{
    const struct bpf_map *found = bpf_object__find_map_by_name(object, map);
    __u32 key = 0;
    *count = (size_t)MAX(libbpf_num_possible_cpus(), 1);
    void *values = pool_alloc(pool, *count, roundup(bpf_map__value_size(found), 8));
    if (bpf_map_lookup_elem(bpf_map__fd(found), &key, values) == 0)
        return values;
    FAIL(err, "cannot read %s: %m", map);
    return NULL;
}
