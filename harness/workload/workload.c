#include "workload/workload.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/web.h"
#include "keeper/keeper.h"
#include "workload/progress.h"

#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define SERVICE_POLL_NS (10 * MILLISECOND_NS)
/* Progress is polled at this part of the time that it has stood still, but no more often than that.
 */
#define PROGRESS_POLL_PARTS 100
#define SHORTEST_PROGRESS_POLL_NS (300 * MICROSECOND_NS)

struct workloads {
    const struct scenario *scenario;
    struct keepers *keepers;
    LIST(struct progress_counter *) progress; /* one for each */
    size_t leading;                           /* how many there are as far as the last service */
};

static bool add_workload(struct pool *pool, struct workloads *workloads, struct keeper_task task,
                         struct error *err)
{
    SCOPED_POOL(scope);
    struct progress_counter *progress = progress_counter_new(pool, scope, &task, err);
    if (!progress)
        return false;

    PUSH(pool, workloads->progress, progress);
    return keepers_add(workloads->keepers, task, err);
}

/* Leaves it 0 if no workload asks for one. */
static bool choose_port(const struct scenario *scenario, uint16_t *port, struct error *err)
{
    EACH(spec, scenario->workloads)
        if (tree_mentions(spec, PORT_PLACEHOLDER))
            return (*port = web_free_port()) || FAIL(err, "cannot find a free port: %m");
    return true;
}

static bool has_only_services(const struct scenario *scenario)
{
    EACH(spec, scenario->workloads)
        if (!spec->ready.count)
            return false;
    return true;
}

static bool prepare_timed_out(const struct scenario *scenario, struct error *err)
{
    return FAIL(
        err, "a workload's \"prepare\" did not end within %gs; raise --timeout if it needs longer",
        (double)scenario->timeout_ns / 1e9);
}

static bool is_awaited(const struct scenario *scenario, const struct tree_spec *spec,
                       enum lifetime lifetime)
{
    if (lifetime == LIFE_UNTIL_MEASURED)
        return spec->measures.count;
    return !spec->ready.count || has_only_services(scenario);
}

/* As CRI-O names a container's cgroup under systemd, with an id of 64 digits that is new each time.
 */
static const char *container_path(struct pool *pool, struct container container)
{
    if (!container.name)
        return NULL;

    uint64_t state = clock_read_ns(CLOCK_REALTIME) + text_hash(0, container.name);
    const char *id = "";
    for (int word = 0; word < 4; word++)
        id = pool_printf(pool, "%s%016" PRIx64, id, random_next(&state));
    return pool_printf(pool, "crio-%s.scope%s", id,
                       container.runtime == RUNTIME_CRUN ? "/container" : "");
}

static bool add_keepers(struct pool *pool, struct workloads *workloads, enum lifetime lifetime,
                        struct error *err)
{
    const struct scenario *scenario = workloads->scenario;
    uint16_t port = 0;
    if (!choose_port(scenario, &port, err))
        return false;

    for (size_t i = 0; i < scenario->workloads.count; i++) {
        const struct tree_spec *spec = &scenario->workloads.items[i];
        bool awaited = is_awaited(scenario, spec, lifetime);
        bool is_measured = lifetime == LIFE_UNTIL_MEASURED && awaited;
        struct keeper_task task = {
            .spec = spec,
            .title = pool_printf(pool, "workload %zu", i + 1),
            .cgroup_name = pool_printf(pool, "workload-%zu", i + 1),
            .inner_cgroup = container_path(pool, spec->container),
            .repeat = lifetime != LIFE_ONCE && !is_measured,
            .ends_by_itself = is_measured || (scenario->duration_ns == DURATION_ONCE && awaited),
            .outlives_others = !awaited,
            .reads_measures = is_measured,
            .prepares_on_order = workloads->leading > 0,
            .ready_limit_ns = scenario->start_limit_ns,
            .port = port,
            .progress_fd = -1};
        if (!add_workload(pool, workloads, task, err))
            return false;
        if (spec->ready.count)
            workloads->leading = i + 1;
    }
    return true;
}

static bool check_containers(const struct workloads *workloads, struct error *err)
{
    EACH(keeper, workloads->keepers->all)
        if (keeper->task.inner_cgroup && !keeper->cgroup)
            return FAIL(err, "%s: \"container\" takes a writable cgroup v2, which this host lacks",
                        keeper->title);
    return true;
}

struct workloads *workloads_prepare(struct pool *pool, const struct scenario *scenario,
                                    enum lifetime lifetime, struct error *err)
{
    struct workloads *workloads = NEW(pool, struct workloads);
    *workloads = (struct workloads){.scenario = scenario, .keepers = keepers_new(pool)};
    if (!add_keepers(pool, workloads, lifetime, err))
        return NULL;

    uint64_t deadline_ns = clock_now_ns() + scenario->timeout_ns;
    if (!keepers_listen(workloads->keepers, NEWS_WAITING, deadline_ns, err))
        return NULL;
    if (keepers_all_said(workloads->keepers, NEWS_WAITING))
        return check_containers(workloads, err) ? workloads : NULL;
    prepare_timed_out(scenario, err);
    return NULL;
}

bool workloads_count_progress(struct pool *pool, struct workloads *workloads, struct error *err)
{
    for (size_t i = 0; i < workloads->progress.count; i++) {
        const struct keeper *keeper = &workloads->keepers->all.items[i];
        if (!progress_counter_open(pool, workloads->progress.items[i], keeper, err))
            return CONTEXT(err, "%s: its progress", keeper->title);
    }
    return true;
}

bool workloads_have_services(const struct workloads *workloads)
{
    return workloads->leading > 0;
}

static bool prepare_now(struct workloads *workloads, size_t index, struct pastime pastime,
                        struct error *err)
{
    uint64_t deadline_ns = clock_now_ns() + workloads->scenario->timeout_ns;
    if (!keepers_order_one(workloads->keepers, index, ORDER_PREPARE, err))
        return false;

    while (!workloads->keepers->all.items[index].heard[NEWS_PREPARED]) {
        if (clock_now_ns() > deadline_ns)
            return prepare_timed_out(workloads->scenario, err);
        if (!pastime.pass(pastime.context, SERVICE_POLL_NS, err))
            return false;
    }
    return true;
}

bool workloads_bring_up(struct workloads *workloads, struct pastime pastime, struct error *err)
{
    for (size_t i = 0; i < workloads->keepers->all.count; i++) {
        const struct keeper *keeper = &workloads->keepers->all.items[i];
        if (keeper->task.prepares_on_order && !prepare_now(workloads, i, pastime, err))
            return false;
        if (i < workloads->leading && !keepers_order_one(workloads->keepers, i, ORDER_START, err))
            return false;

        /* Its keeper keeps the time limit, and has the output to quote. */
        while (keeper->task.spec->ready.count && !keeper->heard[NEWS_READY])
            if (!pastime.pass(pastime.context, SERVICE_POLL_NS, err))
                return false;
    }
    return true;
}

bool workloads_start(struct workloads *workloads, struct error *err)
{
    return keepers_order(workloads->keepers, ORDER_START, err);
}

bool workloads_wait(struct workloads *workloads, uint64_t deadline_ns, struct error *err)
{
    return workloads->keepers->all.count
               ? keepers_listen(workloads->keepers, NEWS_ENDED, deadline_ns, err)
               : clock_sleep_until(deadline_ns, err);
}

bool workloads_ended(const struct workloads *workloads)
{
    return workloads->keepers->all.count && keepers_all_said(workloads->keepers, NEWS_ENDED);
}

double workloads_elapsed_ns(const struct workloads *workloads)
{
    double longest_ns = 0;
    EACH(workload, workloads->keepers->all)
        if (!workload->task.outlives_others)
            longest_ns = fmax(longest_ns, workload->ended.elapsed_ns);
    return longest_ns;
}

const struct measure_reading *workloads_readings(const struct workloads *workloads, size_t index)
{
    return workloads->keepers->all.items[index].ended.readings;
}

bool workloads_pause(struct workloads *workloads, struct error *err)
{
    if (!workloads->keepers->all.count)
        return true;
    if (!keepers_order(workloads->keepers, ORDER_PAUSE, err))
        return false;
    return keepers_listen(workloads->keepers, NEWS_PAUSED, UINT64_MAX, err);
}

bool workloads_stop(struct workloads *workloads, struct error *err)
{
    return keepers_stop(workloads->keepers, err);
}

pid_t workloads_keeper(const struct workloads *workloads, size_t index)
{
    return workloads->keepers->all.items[index].pid;
}

const char *workloads_parent_cgroup(const struct workloads *workloads, struct pool *pool)
{
    const char *first =
        workloads->keepers->all.count ? workloads->keepers->all.items->cgroup : NULL;
    return first ? dirname(pool_strdup(pool, first)) : NULL;
}

const char *workloads_cgroup_name(const struct workloads *workloads, struct pool *pool,
                                  const char *path)
{
    SCOPED_POOL(scope);
    EACH(keeper, workloads->keepers->all) {
        const struct keeper_task *task = &keeper->task;
        if (!task->inner_cgroup)
            continue;
        const char *own = pool_printf(scope, "%s/%s", task->cgroup_name, task->inner_cgroup);
        if (text_starts(path, own) && strchr("/", path[strlen(own)]))
            return pool_printf(pool, "%s%s", task->spec->container.name, path + strlen(own));
    }
    return pool_strdup(pool, path);
}

bool workloads_have_cgroups(const struct workloads *workloads)
{
    EACH(workload, workloads->keepers->all)
        if (!workload->cgroup)
            return false;
    return true;
}

bool workloads_left_daemons(const struct workloads *workloads)
{
    EACH(workload, workloads->keepers->all)
        if (workload->left_daemons)
            return true;
    return false;
}

struct workloads_time workloads_total_cpu(const struct workloads *workloads)
{
    struct workloads_time total = {0};
    EACH(workload, workloads->keepers->all) {
        if (workload->task.spec->is_background)
            total.background_ns += workload->cpu_ns;
        else
            total.scored_ns += workload->cpu_ns;
    }
    return total;
}

static bool sets_pace(const struct tree_spec *spec)
{
    return spec->progress.kind != PROGRESS_NONE || spec->ready.count;
}

double workloads_cpu_ns(const struct workloads *workloads, bool only_setting_pace)
{
    double cpu_ns = workloads->keepers->all.count ? 0 : NAN;
    EACH(workload, workloads->keepers->all)
        if (sets_pace(workload->task.spec) || !only_setting_pace)
            cpu_ns += workload->cgroup ? cgroup_cpu_ns(workload->cgroup) : NAN;
    return cpu_ns;
}

static bool read_progress(struct workloads *workloads, size_t index, double *done,
                          struct error *err)
{
    return progress_counter_read(workloads->progress.items[index], done, err) ||
           CONTEXT(err, "%s", workloads->keepers->all.items[index].title);
}

bool workloads_progress(struct workloads *workloads, double *done, struct error *err)
{
    *done = NAN;
    for (size_t i = 0; i < workloads->progress.count; i++) {
        double own = NAN;
        if (!read_progress(workloads, i, &own, err))
            return false;
        if (!isnan(own))
            accumulate(done, own);
    }
    return true;
}

/* The first whose progress has not grown `since` it had those totals; SIZE_MAX if there is none. */
static bool find_unmoved(struct workloads *workloads, double *since, size_t *unmoved,
                         struct error *err)
{
    *unmoved = SIZE_MAX;
    for (size_t i = workloads->progress.count; i-- > 0;) {
        double done = NAN;
        if (!read_progress(workloads, i, &done, err))
            return false;
        if (workloads->scenario->workloads.items[i].progress.kind == PROGRESS_NONE ||
            done > since[i])
            continue;

        since[i] = done;
        *unmoved = i;
    }
    return true;
}

bool workloads_await_progress(struct workloads *workloads, struct pastime pastime,
                              struct error *err)
{
    SCOPED_POOL(pool);
    uint64_t limit_ns = workloads->scenario->start_limit_ns;
    uint64_t began_ns = clock_now_ns();
    double *since = NEW_ARRAY(pool, double, workloads->progress.count);
    for (size_t i = 0; i < workloads->progress.count; i++)
        since[i] = NAN;

    for (;;) {
        size_t unmoved = 0;
        uint64_t waited_ns = clock_now_ns() - began_ns;
        if (!find_unmoved(workloads, since, &unmoved, err))
            return false;
        if (unmoved == SIZE_MAX)
            return true;
        if (waited_ns > limit_ns) {
            progress_counter_stood_still(workloads->progress.items[unmoved], limit_ns, err);
            return CONTEXT(err, "%s", workloads->keepers->all.items[unmoved].title);
        }

        uint64_t poll_ns = MAX(waited_ns / PROGRESS_POLL_PARTS, SHORTEST_PROGRESS_POLL_NS);
        if (!pastime.pass(pastime.context, poll_ns, err))
            return false;
    }
}
