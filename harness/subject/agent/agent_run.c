#include "subject/agent/agent_run.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/priority.h"
#include "host/procfs.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCAN_PERIOD_NS SECOND_NS
#define RETRY_NS (50 * MILLISECOND_NS)
/* It has started when its programs have stayed the same, and it has been quiet, for this long. */
#define QUIET_NS (80 * MILLISECOND_NS)
#define BUSY_CPUS 0.35
/* One that is still busy after this long is taken to be so for good. */
#define LONGEST_BUSY_NS (10 * SECOND_NS)
/* At its first start, how long one that shows neither a page nor a program is given to load one. */
#define FIRST_PATIENCE_NS SECOND_NS

#define NEVER_READY "it did not become ready"

static bool has_ended(struct error *err)
{
    return FAIL(err, "it has exited, or was restarted");
}

static bool check_alive(struct agent_run *run, struct error *err)
{
    if (run->keepers)
        return keepers_listen(run->keepers, NEWS_ENDED, 0, err);
    return run->pid_fd < 0 || poll(&(struct pollfd){run->pid_fd, POLLIN, 0}, 1, 0) <= 0 ||
           has_ended(err);
}

void agent_run_scan(struct agent_run *run)
{
    SCOPED_POOL(pool);
    id_list pids = process_set_members(pool, run->processes);
    run->scanned_ns = clock_now_ns();
    if (agent_programs_scan(run->programs, pids))
        run->changed_ns = run->scanned_ns;
    run->peak_bytes = fmax(run->peak_bytes, processes_peak_bytes(pids));
    run->most_processes = MAX(run->most_processes, pids.count);
    run->is_empty = !pids.count;
}

/* A cgroup's total falls only if it was made anew. A tree's can, by a tick, when a child is reaped.
 */
bool agent_run_read_cpu(struct agent_run *run, struct error *err)
{
    double cpu_ns = process_set_cpu_ns(run->processes);
    if (isnan(cpu_ns) || (run->processes.cgroup && cpu_ns < run->cpu_ns))
        return check_alive(run, err) && has_ended(err);
    run->cpu_ns = fmax(run->cpu_ns, cpu_ns);
    return true;
}

bool agent_run_check_contained(const struct agent_run *run, struct error *err)
{
    SCOPED_POOL(pool);
    if (!run->keepers || !run->processes.cgroup)
        return true;
    struct process_set tree = {NULL, run->processes.root, true};
    id_list pids = process_set_members(pool, tree);
    EACH(pid, pids) {
        const char *groups = file_text(pool, pool_printf(pool, "/proc/%u/cgroup", *pid));
        if (groups && !strstr(groups, strrchr(run->processes.cgroup, '/')))
            return FAIL(err,
                        "its process %u left the cgroup in which its cost is measured; deploy it, "
                        "and give its \"pid\" or \"cgroup\"",
                        *pid);
    }
    return true;
}

/* Stops an agent that is ours, to quote it. */
static bool give_up(struct agent_run *run, const char *what, uint64_t waited_ns, struct error *err)
{
    struct error cause = *err;
    clock_limit_waits(UINT64_MAX);
    bool stopped = run->keepers && keepers_stop(run->keepers, err);

    errno = 0;
    FAIL(err, "%s within %.3gs: %s", what, (double)waited_ns / 1e9, cause.message);
    if (stopped)
        error_quote(err, "%s", run->keepers->all.items->last_output);
    return false;
}

bool agent_run_begin_scrape(struct agent_run *run, struct error *err)
{
    run->scrape_deadline_ns = clock_now_ns() + run->spec.timeout_ns;
    return scraper_begin(&run->scraper, run->spec.timeout_ns, err);
}

static bool tend_scrape(struct agent_run *run, struct error *err)
{
    struct scraper *scraper = &run->scraper;
    uint64_t now_ns = clock_now_ns();
    uint64_t left_ns = run->scrape_deadline_ns - MIN(now_ns, run->scrape_deadline_ns);
    if (!run->scrape_deadline_ns || (scraper->fetch && !web_has_ended(scraper->fetch)))
        return true;
    if (!scraper->fetch)
        return now_ns < run->retry_ns || scraper_begin(scraper, MAX(left_ns, RETRY_NS), err);

    enum web_outcome outcome = scraper_finish(scraper, err);
    if (outcome != WEB_NO_ANSWER) {
        run->scrape_deadline_ns = 0;
        return outcome == WEB_PAGE;
    }

    run->retry_ns = now_ns + RETRY_NS;
    if (left_ns >= 2 * RETRY_NS)
        return true;
    bool was_ready = scraper->ledger->pages.count || !run->keepers;
    return give_up(run, was_ready ? "it did not answer" : NEVER_READY, run->spec.timeout_ns, err);
}

bool agent_run_tend(struct agent_run *run, struct error *err)
{
    if (agent_programs_may_differ(run->programs) ||
        clock_now_ns() - run->scanned_ns >= SCAN_PERIOD_NS)
        agent_run_scan(run);
    if (!check_alive(run, err))
        return false;
    if (!run->keepers && run->is_empty)
        return has_ended(err);
    return tend_scrape(run, err);
}

bool agent_run_scrape(struct agent_run *run, struct error *err)
{
    if (!agent_run_begin_scrape(run, err))
        return false;
    while (run->scrape_deadline_ns) {
        bool waited = run->scraper.fetch ? web_await(run->scraper.fetch, err)
                                         : clock_sleep_until(run->retry_ns, err);
        if (!waited || !agent_run_tend(run, err))
            return false;
    }
    return true;
}

/* A gate's time limit passes for a lack of samples, but not if the agent has never been ready. */
static bool await_page(struct agent_run *run, struct error *err)
{
    if (!agent_run_scrape(run, err))
        return err->code == ETIME && !run->habits->has_answered &&
               give_up(run, NEVER_READY, clock_now_ns() - run->began_ns, err);
    run->habits->has_answered = true;
    return agent_run_read_cpu(run, err);
}

/* Else another process's page would be scored as the agent's. */
static bool check_address_is_free(const struct agent_run *run, struct error *err)
{
    SCOPED_POOL(pool);
    struct web_address address = run->spec.metrics.address;
    struct web_page page;

    /* Whoever is there is not the one that the token is for. */
    address.token_file = NULL;
    struct web_fetch *fetch = web_begin(pool, address, SECOND_NS, err);
    if (!fetch || !web_await(fetch, err))
        return false;
    return web_finish(fetch, &page, err) == WEB_NO_ANSWER ||
           FAIL(err, "something already answers at %s; stop it, or use " PORT_PLACEHOLDER,
                text_hide_credentials(pool, address.url));
}

/* It may load fewer than last time, so the wait for those is bounded. */
static bool awaits_programs(const struct agent_run *run, uint64_t age_ns)
{
    size_t count = agent_programs_count(run->programs);
    if (!run->habits->known)
        return !count && !run->spec.metrics.address.url && age_ns < FIRST_PATIENCE_NS;
    return count < run->habits->programs && age_ns < 2 * run->habits->loading_ns + SECOND_NS;
}

/* Start-up is over at the beginning of the first stretch in which nothing of it is seen. */
static bool await_quiet(struct agent_run *run, struct error *err)
{
    double startup_cpu_ns = run->cpu_ns;
    uint64_t active_ns = clock_now_ns();
    for (bool starting = true; starting;) {
        uint64_t from_ns = clock_now_ns();
        double before_ns = run->cpu_ns;
        if (!clock_sleep_until(from_ns + QUIET_NS, err) || !agent_run_tend(run, err) ||
            !agent_run_read_cpu(run, err))
            return false;
        uint64_t now_ns = clock_now_ns();
        bool busy = !run->habits->always_busy &&
                    run->cpu_ns - before_ns > BUSY_CPUS * (double)(now_ns - from_ns);
        bool changed = run->changed_ns > from_ns;
        if ((busy && now_ns - MAX(run->changed_ns, run->began_ns) > LONGEST_BUSY_NS) ||
            ((busy || changed) && now_ns - run->began_ns > run->spec.timeout_ns)) {
            run->habits->always_busy = true;
            break;
        }
        /* Whatever it is, the first stretch holds its exec. */
        if (busy || changed || !startup_cpu_ns) {
            active_ns = now_ns;
            startup_cpu_ns = run->cpu_ns;
        }
        starting = busy || changed || awaits_programs(run, now_ns - run->began_ns);
    }
    run->startup_ns = run->habits->always_busy ? NAN : (double)(active_ns - run->began_ns);
    run->startup_cpu_ns = startup_cpu_ns;
    return true;
}

bool agent_run_start(struct agent_run *run, struct pool *pool, struct error *err)
{
    SCOPED_POOL(scope);
    static unsigned int started;
    struct keeper_task task = {.spec = &run->spec.tree,
                               .title = "its command",
                               .cgroup_name = pool_printf(pool, "agent-%u", ++started),
                               .progress_fd = -1};
    if (run->spec.metrics.address.url && !check_address_is_free(run, err))
        return false;
    priority_raise_for(scope);
    run->keepers = keepers_new(pool);
    if (!keepers_add(run->keepers, task, err) ||
        !keepers_listen(run->keepers, NEWS_WAITING, UINT64_MAX, err))
        return false;
    const struct keeper *keeper = run->keepers->all.items;
    run->processes = (struct process_set){keeper->cgroup, (uint32_t)keeper->pid, true};
    run->began_ns = clock_now_ns();
    return keepers_order(run->keepers, ORDER_START, err) &&
           (!run->spec.metrics.address.url || await_page(run, err)) && await_quiet(run, err);
}

bool agent_run_find(struct agent_run *run, struct pool *pool, struct error *err)
{
    uint64_t id = 0;
    run->processes.root = run->spec.pid;
    run->began_ns = clock_now_ns();
    if (run->spec.cgroup && !cgroup_find(pool, run->spec.cgroup, &run->processes.cgroup, &id, err))
        return run->habits->known && has_ended(err);
    if (run->spec.pid &&
        (run->pid_fd = pool_fd(pool, (int)syscall(SYS_pidfd_open, run->spec.pid, 0))) < 0)
        return FAIL(err, "there is no process %u", run->spec.pid);
    id_list pids = process_set_members(pool, run->processes);
    if (id_list_has(pids, (uint32_t)getpid()))
        return REJECT(
            err,
            "switchmark itself is among its processes; name the agent's own process or cgroup");
    if (!pids.count)
        return FAIL(err, "it has no process that can be seen from here");
    agent_run_scan(run);
    return agent_run_read_cpu(run, err) &&
           (!run->spec.metrics.address.url || agent_run_scrape(run, err));
}
