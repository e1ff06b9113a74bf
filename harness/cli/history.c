#include "report/history.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/command.h"
#include "fleet/store.h"

enum history_format { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON };

static const struct option history_options[] = {
    {"format", "NAME", "text (default), markdown or json"},
    {"out", "SITE", "also write a static site into this folder"},
    {"accept", "ID", "a step or a stopped host that is meant; repeatable"},
    {"as-of", "DATE", "judge as at the end of that day (UTC), and leave out later results"},
    {0},
};

static bool read_judging(const struct arguments *arguments, struct judging *judging,
                         struct error *err)
{
    struct pool *pool = arguments->pool;
    const char *date = argument(arguments, "as-of");
    *judging = (struct judging){.now_s = (double)time(NULL), .ignores_later = date};
    if (date && isnan(judging->now_s = fleet_parse_time(pool_printf(pool, "%sT23:59:59Z", date))))
        return REJECT(err, "--as-of: \"%s\" is not a date such as 2030-01-31", date);

    EACH(given, arguments->options) {
        if (!text_equal(given->name, "accept"))
            continue;
        if (!store_check_id(given->value, err))
            return CONTEXT(err, "--accept");
        PUSH(pool, judging->accepted, given->value);
    }
    if (!store_read_accepted(pool, arguments->operands.items[0], &judging->accepted, err))
        return false;
    judging->was_used = NEW_ARRAY(pool, bool, judging->accepted.count + 1);
    return true;
}

static bool open_site(const struct arguments *arguments, struct store_options *options,
                      struct error *err)
{
    const char *out = argument(arguments, "out");
    const char *folder = arguments->operands.items[0];
    if (!out)
        return true;
    if (!*out)
        return REJECT(err, "--out: the folder's name is empty");
    if (file_is_within(out, folder))
        return REJECT(err, "--out %s lies within %s, where nothing is ever written; choose another",
                      out, folder);

    interrupt_catch();
    *options = (struct store_options){site_add_night, site_open(arguments->pool, out, err)};
    return options->context != NULL;
}

static bool judge_fleet(struct pool *pool, const struct fleet *fleet, const struct judging *judging,
                        struct fleet_verdict *verdict, text_list *notices, struct error *err)
{
    EACH(host, fleet->hosts) {
        struct host_verdict own = steps_judge(pool, host, judging);
        for (size_t night = own.nights; !judging->ignores_later && night < host->nights.count;
             night++)
            PUSH(pool, verdict->passed_over,
                 pool_printf(pool, "%s: it is dated far in the future",
                             host->nights.items[night].path));
        if (own.last && own.last->time_s > judging->now_s + DAY_S)
            result_note(pool, notices,
                        "the results of %s are dated in the future, so it cannot be told whether "
                        "it has stopped",
                        host->name);
        if (own.nights)
            PUSH(pool, verdict->hosts, own);
    }
    EACH(id, judging->accepted)
        if (!judging->was_used[id - judging->accepted.items])
            result_note(pool, notices, "%s is accepted, but names no step or stopped host", *id);
    return verdict->hosts.count || REJECT(err, "--as-of: no result is that old");
}

static bool print_verdict(struct pool *pool, enum history_format format,
                          const struct fleet_verdict *verdict, text_list *notices,
                          struct error *err)
{
    struct report report = {.page = history_page(pool, verdict, false), .full = true};
    struct error lesser;
    if (format == FORMAT_JSON) {
        history_write_json(stdout, verdict);
        print_warnings(verdict->passed_over);
        return finish_output(err);
    }
    if (format == FORMAT_MARKDOWN && !report_to_step_summary(&report, &lesser))
        result_note(pool, notices, "%s", lesser.message);
    return report_to_file(NULL, format == FORMAT_TEXT ? report_text : report_markdown, &report,
                          err);
}

static enum status run_history(const struct arguments *arguments, struct error *err)
{
    static const char *const formats[] = {"text", "markdown", "json"};
    struct pool *pool = arguments->pool;
    const char *format_name = argument(arguments, "format");
    size_t format = FORMAT_TEXT;
    struct judging judging;
    struct store_options options = {0};
    if ((format_name && !PARSE_NAME(format_name, "format", formats, &format, err)) ||
        !read_judging(arguments, &judging, err) || !open_site(arguments, &options, err))
        return err->status;

    struct fleet *fleet = fleet_new(pool);
    struct fleet_verdict verdict = {0};
    text_list notices = {0};
    if (!store_read(fleet, arguments->operands.items[0], options, &verdict.passed_over, err)) {
        print_warnings(verdict.passed_over);
        return err->status;
    }
    bool is_written = judge_fleet(pool, fleet, &judging, &verdict, &notices, err) &&
                      print_verdict(pool, format, &verdict, &notices, err) &&
                      (!options.context || site_finish(options.context, &verdict, &notices, err));
    print_warnings(notices);
    enum status status = history_status(&verdict);
    if (!is_written && status != STATUS_REGRESSION)
        return err->status;

    /* A full disk must not hide an alarm. */
    if (!is_written)
        print_error(err);
    *err = (struct error){0};
    return status;
}

const struct command history_command = {
    .name = "history",
    .operands = "FOLDER",
    .summary = "Find steps in the stored results of a fleet, and hosts that have stopped",
    .examples = "  switchmark history results\n"
                "  switchmark history results --format markdown --out site\n"
                "  switchmark history results --accept 2030-01-31/metal-1\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = {history_options},
    .run = run_history,
};
