#include "cli/outcome.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/advice.h"
#include "cli/progress.h"
#include "cli/repeating.h"
#include "host/access.h"
#include "host/facts.h"
#include "keeper/leftovers.h"
#include "report/report.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* The largest that every JSON reader keeps exactly. */
#define SEED_LIMIT ((UINT64_C(1) << 53) - 1)

const struct option outcome_options[] = {
    {"out", "DIR", "for result.json and the reports (default: in results/runs)"},
    {"overwrite", NULL, "replace an earlier result there"},
    {"full", NULL, "print every table"},
    {"label", "TEXT", "names this host in reports"},
    {"revision", "TEXT", "what is being measured, such as a commit; history names it"},
    {"seed", "N", "for every random choice (default: random, and recorded)"},
    {"max-error", "PART", "the share error to recommend within (default 5%)"},
    {"recommend-by", "WHAT", "the error to judge: all (default), time or a counter"},
    {0},
};

const char *outcome_timestamp(struct pool *pool)
{
    char text[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return pool_strdup(pool, text);
}

bool outcome_begin(const struct arguments *arguments, struct outcome *outcome, struct error *err)
{
    const char *seed_text = argument(arguments, "seed");
    uint32_t drawn = 0;
    uint64_t seed = getrandom(&drawn, sizeof drawn, GRND_NONBLOCK) == sizeof drawn
                        ? drawn
                        : (uint32_t)clock_now_ns();
    *outcome = (struct outcome){.pool = arguments->pool,
                                .out = argument(arguments, "out"),
                                .overwrite = argument(arguments, "overwrite"),
                                .full = argument(arguments, "full")};
    if (seed_text && !parse_count(seed_text, 0, SEED_LIMIT, &seed, err))
        return CONTEXT(err, "--seed");
    if (outcome->out && !*outcome->out)
        return REJECT(err, "--out: the folder's name is empty");
    struct result *result = shape_blank(&result_shape, &outcome->result);
    result->schema = RESULT_SCHEMA;
    result->seed = (int64_t)seed;
    result->version = VERSION;
    result->label = argument(arguments, "label");
    result->revision = argument(arguments, "revision");
    result->started = outcome_timestamp(arguments->pool);
    result->command = repeating_command(arguments, result->seed);
    if (!advice_read_options(arguments, &result->recommendation, err))
        return false;
    return !outcome->out || outcome->overwrite || folder_check_vacant(outcome->out, err);
}

bool outcome_check_spares(const struct outcome *outcome, const char *file, struct error *err)
{
    return !outcome->out || folder_check_spares(outcome->out, file, err);
}

static void say_waiting(pid_t holder)
{
    if (holder > 0)
        fprintf(stderr,
                "switchmark: waiting for another switchmark (pid %d), which holds this machine\n",
                holder);
    else
        fputs("switchmark: waiting for a switchmark in another PID namespace, which holds this "
              "machine\n",
              stderr);
}

bool outcome_take_machine(struct outcome *outcome, struct error *err)
{
    interrupt_catch();
    if (!access_prepare(err) || !access_take_machine(outcome->pool, say_waiting, err))
        return false;
    leftovers_remove_abandoned();
    outcome->result.host = host_facts_read(outcome->pool);
    outcome->result.started = outcome_timestamp(outcome->pool);
    return true;
}

bool outcome_claim_folder(struct outcome *outcome, struct error *err)
{
    struct folder *folder = &outcome->folder;
    if (!folder_claim(outcome->pool, outcome->out, outcome->overwrite, folder, err))
        return false;

    if (folder->killed)
        fprintf(stderr, "switchmark: what a killed run had saved is now in %s\n",
                text_printable(outcome->pool, folder->killed));
    return true;
}

bool outcome_checkpoint(void *outcome, struct error *err)
{
    SCOPED_POOL(pool);
    const struct outcome *self = outcome;
    struct result so_far = self->result;
    so_far.complete = false;
    advice_give(pool, &so_far);
    return folder_save(&self->folder, &so_far, err);
}

static bool has_figures(const struct result *result)
{
    EACH(scenario, result->scenarios)
        if (scenario->complete || scenario->slots.count || scenario->rounds.count ||
            scenario->slowdown_slots.count || scenario->readings.count ||
            scenario->work_samples.count)
            return true;
    return false;
}

/* For a result that its folder has no room for. */
static void save_elsewhere(const struct outcome *outcome)
{
    struct error ignored;
    const char *path = file_reserve_temporary(outcome->pool, "switchmark-result", ".json");
    if (!path)
        return;

    if (result_save(&outcome->result, path, &ignored))
        fprintf(stderr, "switchmark: the result is saved in %s instead\n",
                text_printable(outcome->pool, path));
    else
        unlink(path);
}

/* An earlier result gives way only to one that is complete, and has all its files. */
static bool write_reports(struct outcome *outcome, const struct report *report, struct error *err)
{
    if (!folder_add_reports(&outcome->folder, report, err))
        return false;
    return !outcome->result.complete || folder_replace_earlier(&outcome->folder, err);
}

static bool print_report(const struct outcome *outcome, struct report report, bool stored,
                         struct error *err)
{
    struct error lesser;
    if (!report_to_step_summary(&report, &lesser))
        PUSH(outcome->pool, *report.notices, pool_strdup(outcome->pool, lesser.message));

    report.full = outcome->full;
    report.without_warnings = true;
    report.folder = stored ? outcome->folder.current : NULL;
    bool printed = report_to_file(NULL, report_text, &report, err);
    if (printed && text_equal(getenv("GITHUB_ACTIONS"), "true"))
        report_to_file(NULL, report_github_annotations, &report, &lesser);

    print_warnings(outcome->result.warnings);
    print_warnings(*report.notices);
    return printed;
}

/* The table is printed even if the disk is full, and the files are written even if it cannot be. */
static bool write_everything(struct outcome *outcome, struct error *err)
{
    const struct folder *folder = &outcome->folder;
    text_list notices = {0};
    struct report report = {
        .results = {&outcome->result, 1, 0}, .notices = &notices, .pool = outcome->pool};
    struct error lesser;

    bool saved = folder_save(folder, &outcome->result, err);
    bool reported = saved && write_reports(outcome, &report, err);
    bool printed = print_report(outcome, report, reported, reported ? err : &lesser);

    if (folder_keeps_earlier(folder))
        fprintf(stderr, "switchmark: the earlier result in %s is kept\n",
                text_printable(outcome->pool, folder->path));
    if (saved)
        fprintf(stderr, "switchmark: wrote %s/result.json%s\n",
                text_printable(outcome->pool, folder->current),
                reported ? ", report.md and report.html" : "");
    else
        save_elsewhere(outcome);
    return reported && printed;
}

enum status outcome_publish(struct outcome *outcome, bool complete, struct error *err)
{
    struct result *result = &outcome->result;
    progress_clear();
    if (!complete && !has_figures(result) && !interrupt_requested())
        return err->status;

    result->complete = complete && !result->stopped_by;
    if (!complete)
        result->stopped_by =
            pool_printf(outcome->pool, "%.*s", (int)strcspn(err->message, ";\n"), err->message);
    advice_give(outcome->pool, result);
    if (complete)
        return write_everything(outcome, err) ? STATUS_OK : err->status;

    /* What stopped the run stays the error. */
    struct error write_error;
    if (!write_everything(outcome, &write_error))
        print_warnings((text_list){(const char *[]){write_error.message}, 1, 0});
    return err->status;
}
