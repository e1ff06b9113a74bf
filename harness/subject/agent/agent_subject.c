/* The subject that is a whole agent, seen from outside. */
#include "subject/agent/agent_run.h"
#include "subject/ops.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/procfs.h"
#include "host/web.h"

/* How long a first start is watched for programs that it loads late. */
#define TRIAL_NS (1500 * MILLISECOND_NS)

static bool scrape(struct reader *reader, struct error *err)
{
    return agent_run_scrape((struct agent_run *)reader, err);
}

static bool open_agent(struct subject *subject, const struct subject_options *options,
                       struct error *err)
{
    const struct variant_spec *spec = subject->spec;
    struct agent_run *run = subject->agent = NEW(subject->pool, struct agent_run);
    uint16_t port = web_free_port();
    (void)options;
    if (!port && agent_has_placeholder(spec->agent, PORT_PLACEHOLDER))
        return FAIL(err, "cannot find a free port on loopback: %m");
    *run =
        (struct agent_run){.spec = agent_filled_in(subject->pool, spec->agent, spec->value, port),
                           .habits = spec->habits,
                           .pid_fd = -1,
                           .startup_ns = NAN,
                           .startup_cpu_ns = NAN};
    scraper_init(&run->scraper, subject->pool, &run->spec.metrics);
    run->reader.poll = scrape;
    subject->reader = run->spec.metrics.address.url ? &run->reader : NULL;
    return procfs_check_own(err);
}

static bool activate(struct subject *subject, struct error *err)
{
    struct agent_run *run = subject->agent;
    run->programs = agent_programs_new(subject->pool);
    if (!run->habits->known)
        programs_added_since(&run->habits->earlier_id);
    return (agent_is_deployed(&run->spec) ? agent_run_find : agent_run_start)(run, subject->active,
                                                                              err);
}

static bool tend(struct subject *subject, struct error *err)
{
    return agent_run_tend(subject->agent, err);
}

static bool read_usage(struct subject *subject, struct pool *pool, struct usage *usage,
                       struct error *err)
{
    struct agent_run *run = subject->agent;
    if (!agent_run_read_cpu(run, err))
        return false;
    PUSH(pool, usage->components, (struct component){AGENT_PROCESSES, run->cpu_ns, 0});
    return agent_programs_usage(run->programs, pool, usage, err);
}

static void learn_habits(struct agent_run *run)
{
    size_t count = agent_programs_count(run->programs);
    if (count > run->habits->programs) {
        run->habits->programs = count;
        run->habits->loading_ns = run->changed_ns - run->began_ns;
    }
    run->habits->known = true;
}

/* One that serves a page says by that when it is ready. Any other is watched once, to learn it. */
static bool try_agent(struct pool *pool, struct variant_spec *spec,
                      const struct subject_options *options, struct error *err)
{
    SCOPED_POOL(scope);
    struct subject subject = {.pool = scope, .spec = spec, .active = scope};
    (void)pool;
    if (spec_is_started_agent(spec) && spec->agent->metrics.address.url)
        return true;
    if (!open_agent(&subject, options, err) || !activate(&subject, err))
        return false;
    uint64_t end_ns = subject.agent->began_ns + (spec_is_started_agent(spec) ? TRIAL_NS : 0);
    while (clock_now_ns() < end_ns)
        if (!clock_sleep_until(clock_now_ns() + SECOND_NS / 20, err) || !tend(&subject, err))
            return false;
    learn_habits(subject.agent);
    return true;
}

static void note_strays(const struct agent_run *run, struct pool *pool,
                        struct variant_result *variant)
{
    SCOPED_POOL(scope);
    text_list strays = agent_programs_strays(run->programs, run->habits->earlier_id, scope);
    EACH(name, strays)
        text_list_add_new(pool, &variant->agent.other_programs, *name);
}

static bool describe(struct subject *subject, struct pool *pool, struct variant_result *variant,
                     struct error *err)
{
    struct agent_run *run = subject->agent;
    struct agent_result *out = &variant->agent;
    agent_run_scan(run);
    if (!agent_run_tend(run, err) || !agent_run_check_contained(run, err))
        return false;
    learn_habits(run);
    agent_programs_describe(run->programs, pool, variant);
    /* While it is being timed, nothing of ours is loaded. */
    if (subject->poll_period_ns && run->keepers)
        note_strays(run, pool, variant);
    out->peak_memory_bytes = fmax(out->peak_memory_bytes, run->peak_bytes);
    out->processes = fmax(out->processes, (double)run->most_processes);
    if (!isnan(run->startup_ns)) {
        PUSH(pool, out->startup_ns.samples, run->startup_ns);
        PUSH(pool, out->startup_cpu_ns.samples, run->startup_cpu_ns);
    }
    if (run->scraper.ledger->is_gauge) {
        out->split_only = true;
        result_note(pool, &variant->notes, "It serves a gauge, which is scored as a split alone.");
    }
    if (run->habits->always_busy)
        result_note(pool, &variant->notes,
                    "It never goes quiet, so its start-up cannot be told from its steady cost.");
    return true;
}

const struct ledger *subject_ledger(const struct subject *subject)
{
    return subject->agent->scraper.ledger;
}

bool subject_has_kernel_ids(const struct subject *subject)
{
    return agent_programs_count(subject->agent->programs) > 0 && procfs_is_confined();
}

bool subject_begin_scrape(struct subject *subject, struct error *err)
{
    return agent_run_begin_scrape(subject->agent, err) || subject_blame(subject, err);
}

bool subject_is_being_scraped(const struct subject *subject)
{
    return subject->agent->scrape_deadline_ns != 0;
}

bool subject_check_figures(struct subject *subject, struct error *err)
{
    return scraper_check_found(&subject->agent->scraper, err) || subject_blame(subject, err);
}

const struct subject_ops agent_ops = {.list_programs = try_agent,
                                      .open = open_agent,
                                      .activate = activate,
                                      .usage = read_usage,
                                      .tend = tend,
                                      .describe = describe};
