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
#include "report/gnuplot.h"
#include "report/report.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* The largest that every JSON reader keeps exactly. */
#define SEED_LIMIT ((UINT64_C(1) << 53) - 1)

#define UNFINISHED_FOLDER "unfinished"

static const char *const file_names[] = {"result.json", "report.md", "report.html"};

const struct option outcome_options[] = {
    {"out", "DIR", "for result.json and the reports (default: in results/runs)"},
    {"overwrite", NULL, "replace an earlier result there"},
    {"full", NULL, "print every table"},
    {"label", "TEXT", "names this host in reports"},
    {"seed", "N", "for every random choice (default: random, and recorded)"},
    {"max-error", "PART", "the share error to recommend within (default 5%)"},
    {"recommend-by", "WHAT", "the error to judge: all (default), time or a counter"},
    {0},
};

static const char *format_time(struct pool *pool, const char *format)
{
    char text[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(text, sizeof text, format, gmtime_r(&now, &parts));
    return pool_strdup(pool, text);
}

const char *outcome_timestamp(struct pool *pool)
{
    return format_time(pool, "%Y-%m-%dT%H:%M:%SZ");
}

static const char *path_in(const struct outcome *outcome, const char *name)
{
    return pool_printf(outcome->pool, "%s/%s", outcome->folder, name);
}

static bool check_vacant(const struct outcome *outcome, struct error *err)
{
    for (size_t i = 0; outcome->folder && !outcome->overwrite && i < COUNT_OF(file_names); i++)
        if (access(path_in(outcome, file_names[i]), F_OK) == 0)
            return REJECT(err, "%s exists already; choose another --out, or give --overwrite",
                          path_in(outcome, file_names[i]));
    return true;
}

bool outcome_begin(const struct arguments *arguments, struct outcome *outcome, struct error *err)
{
    const char *seed_text = argument(arguments, "seed");
    uint32_t drawn = 0;
    uint64_t seed = getrandom(&drawn, sizeof drawn, GRND_NONBLOCK) == sizeof drawn
                        ? drawn
                        : (uint32_t)clock_now_ns();
    *outcome = (struct outcome){.pool = arguments->pool,
                                .folder = argument(arguments, "out"),
                                .overwrite = argument(arguments, "overwrite"),
                                .full = argument(arguments, "full")};
    if (seed_text && !parse_count(seed_text, 0, SEED_LIMIT, &seed, err))
        return CONTEXT(err, "--seed");
    if (outcome->folder && !*outcome->folder)
        return REJECT(err, "--out: the folder's name is empty");
    struct result *result = shape_blank(&result_shape, &outcome->result);
    result->schema = RESULT_SCHEMA;
    result->seed = (int64_t)seed;
    result->version = VERSION;
    result->label = argument(arguments, "label");
    result->started = outcome_timestamp(arguments->pool);
    result->command = repeating_command(arguments, result->seed);
    return advice_read_options(arguments, &result->recommendation, err) &&
           check_vacant(outcome, err);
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
    SCOPED_POOL(trial);
    const char *stem = format_time(outcome->pool, "results/runs/%Y%m%d-%H%M%S");
    for (int copy = 1; !outcome->folder; copy++) {
        const char *folder = copy == 1 ? stem : pool_printf(outcome->pool, "%s-%d", stem, copy);
        outcome->folder = access(folder, F_OK) == 0 ? NULL : folder;
    }
    outcome->replaces = access(path_in(outcome, "result.json"), F_OK) == 0;
    /* Another harness may have filled the folder while this one waited. */
    return check_vacant(outcome, err) && file_make_directory(outcome->folder, err) &&
           output_open(trial, path_in(outcome, "result.json"), err);
}

/* An earlier result gives way only to a run that has finished. */
static bool move_aside(struct outcome *outcome, struct error *err)
{
    if (!outcome->replaces)
        return true;
    outcome->folder = path_in(outcome, UNFINISHED_FOLDER);
    outcome->replaces = false;
    return file_make_directory(outcome->folder, err);
}

static void remove_unfinished(const struct outcome *outcome)
{
    struct outcome aside = *outcome;
    aside.folder = path_in(outcome, UNFINISHED_FOLDER);
    gnuplot_remove_figures(path_in(&aside, "figures"));
    rmdir(path_in(&aside, "figures"));
    for (size_t i = 0; i < COUNT_OF(file_names); i++)
        unlink(path_in(&aside, file_names[i]));
    rmdir(aside.folder);
}

static bool save(const struct outcome *outcome, struct error *err)
{
    return result_save(&outcome->result, path_in(outcome, "result.json"), err);
}

bool outcome_checkpoint(struct outcome *outcome, struct error *err)
{
    struct outcome aside = *outcome;
    return move_aside(&aside, err) && save(&aside, err);
}

static bool has_figures(const struct result *result)
{
    EACH(scenario, result->scenarios)
        if (scenario->complete || scenario->slots.count || scenario->rounds.count ||
            scenario->slowdown_slots.count || scenario->work_samples.count)
            return true;
    return false;
}

/* The table is printed even if the disk is full, and the files are written even if it cannot be. */
static bool write_everything(struct outcome *outcome, struct error *err)
{
    text_list notices = {0};
    struct report report = {.results = {&outcome->result, 1, 0},
                            .figure_folder = path_in(outcome, "figures"),
                            .notices = &notices,
                            .pool = outcome->pool};
    struct error lesser;
    bool saved = save(outcome, err);
    if (saved && outcome->replaces)
        remove_unfinished(outcome);
    if (saved && outcome->overwrite)
        gnuplot_remove_figures(report.figure_folder);
    bool reported = saved &&
                    report_to_file(path_in(outcome, "report.md"), report_markdown, &report, err) &&
                    report_to_file(path_in(outcome, "report.html"), report_html, &report, err);
    if (!report_to_step_summary(&report, &lesser))
        PUSH(outcome->pool, notices, pool_strdup(outcome->pool, lesser.message));
    report.full = outcome->full;
    report.without_warnings = true;
    report.folder = reported ? outcome->folder : NULL;
    bool printed = report_to_file(NULL, report_text, &report, reported ? err : &lesser);
    if (printed && text_equal(getenv("GITHUB_ACTIONS"), "true"))
        report_to_file(NULL, report_github_annotations, &report, &lesser);
    print_warnings(outcome->result.warnings);
    print_warnings(notices);
    if (saved)
        fprintf(stderr, "switchmark: wrote %s%s\n",
                text_printable(outcome->pool, path_in(outcome, "result.json")),
                reported ? ", report.md and report.html" : "");
    return reported && printed;
}

enum status outcome_publish(struct outcome *outcome, bool complete, struct error *err)
{
    struct result *result = &outcome->result;
    struct error write_error;
    progress_clear();
    if (!complete && !has_figures(result) && !interrupt_requested())
        return err->status;
    result->complete = complete && !result->stopped_by;
    if (!complete)
        result->stopped_by =
            pool_printf(outcome->pool, "%.*s", (int)strcspn(err->message, ";\n"), err->message);
    advice_give(outcome->pool, result);
    if (!complete && outcome->replaces)
        fprintf(stderr, "switchmark: the earlier result in %s is kept\n",
                text_printable(outcome->pool, outcome->folder));
    if ((complete || move_aside(outcome, &write_error)) &&
        write_everything(outcome, complete ? err : &write_error))
        return complete ? STATUS_OK : err->status;
    if (!complete)
        print_warnings((text_list){(const char *[]){write_error.message}, 1, 0});
    return err->status;
}
