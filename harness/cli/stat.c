#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/ticker.h"
#include "host/access.h"
#include "host/cpus.h"
#include "observe/watch.h"
#include "report/page.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>
#include <sys/param.h>

static const struct option stat_options[] = {
    {"id", "ID", "one program, by its id"},
    {"pid", "PID", "the programs and CPU time of a process and its descendants"},
    {"json", NULL, "print one JSON object for each interval"},
    {"timestamp", NULL, "begin each line with the time"},
    {0},
};

struct rates {
    double calls_per_s;
    double ns_per_call;
    double cpu_fraction;
};

/* What one interval's lines are made from. */
struct printer {
    struct pool *pool;
    const struct arguments *arguments;
    struct watch_sample sample;
    double cpus;
};

static double fraction_of(const struct printer *printer, double ns)
{
    return ns / printer->sample.wall_ns / printer->cpus;
}

static struct rates rates_of(const struct printer *printer, struct program_stats growth)
{
    return (struct rates){(double)growth.run_count / printer->sample.wall_ns * 1e9,
                          (double)growth.run_time_ns / (double)growth.run_count,
                          fraction_of(printer, (double)growth.run_time_ns)};
}

static const char *headings(const struct printer *printer)
{
    return pool_printf(printer->pool, "%s%12s  %10s  %14s  %16s",
                       ticker_stamp(printer->pool, printer->arguments, true), "calls/s", "ns/call",
                       "% of all CPUs", "recursion misses");
}

static const char *figures(const struct printer *printer, struct program_stats growth)
{
    struct pool *pool = printer->pool;
    struct rates rates = rates_of(printer, growth);
    return pool_printf(
        pool, "%s%12.0f  %10s  %14s  %16.0f", ticker_stamp(pool, printer->arguments, false),
        rates.calls_per_s, page_number(pool, rates.ns_per_call, STYLE_PLAIN),
        page_number(pool, rates.cpu_fraction, STYLE_PERCENT), (double)growth.recursion_misses);
}

static void print_sum(const struct printer *printer, const char *what, double ns)
{
    printf("%s%12s  %10s  %14s  %16s  %6s  %s\n",
           ticker_stamp(printer->pool, printer->arguments, false), "", "",
           page_number(printer->pool, fraction_of(printer, ns), STYLE_PERCENT), "", "", what);
}

static void print_table(const struct printer *printer)
{
    struct pool *pool = printer->pool;
    const struct watch_sample *sample = &printer->sample;
    int name_width = (int)strlen("program");
    int hook_width = (int)strlen("hook");
    EACH(program, sample->programs) {
        name_width = MAX(name_width, (int)strlen(program->name));
        hook_width = MAX(hook_width, (int)strlen(program->hook));
    }
    printf("%s  %6s  %-*s  %-*s  %s\n", headings(printer), "id", name_width, "program", hook_width,
           "hook", "owner");
    EACH(program, sample->programs)
        printf("%s  %6u  %-*s  %-*s  %s\n", figures(printer, program->growth), program->id,
               name_width, program->name, hook_width, program->hook,
               program->owner
                   ? pool_printf(pool, "%s (pid %u)", text_printable(pool, program->owner),
                                 program->owner_pid)
                   : "none");
    print_sum(printer, "(all programs)", (double)sample->total.run_time_ns);
    if (isnan(sample->user_ns))
        return;
    print_sum(printer, "(user space)", sample->user_ns);
    print_sum(printer, "(total)", (double)sample->total.run_time_ns + sample->user_ns);
}

static json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *program_json(const struct printer *printer, const struct watched_program *program)
{
    struct rates rates = rates_of(printer, program->growth);
    return json_pack("{s:I, s:s, s:s, s:o?, s:I, s:I, s:I, s:o, s:o, s:o}", "id",
                     (json_int_t)program->id, "name", program->name, "hook", program->hook, "owner",
                     program->owner ? json_pack("{s:I, s:s}", "pid", (json_int_t)program->owner_pid,
                                                "name", text_valid(printer->pool, program->owner))
                                    : NULL,
                     "run_cnt", (json_int_t)program->growth.run_count, "run_time_ns",
                     (json_int_t)program->growth.run_time_ns, "recursion_misses",
                     (json_int_t)program->growth.recursion_misses, "calls_per_s",
                     number_json(rates.calls_per_s), "ns_per_call", number_json(rates.ns_per_call),
                     "cpu_fraction", number_json(rates.cpu_fraction));
}

static void print_json(const struct printer *printer)
{
    const struct watch_sample *sample = &printer->sample;
    double programs_ns = (double)sample->total.run_time_ns;
    json_t *programs = json_array();
    EACH(program, sample->programs)
        json_array_append_new(programs, program_json(printer, program));
    json_t *json = json_pack(
        "{s:s, s:I, s:o, s:o, s:o, s:o}", "time", outcome_timestamp(printer->pool), "wall_ns",
        (json_int_t)sample->wall_ns, "programs", programs, "programs_cpu_fraction",
        number_json(fraction_of(printer, programs_ns)), "user_cpu_fraction",
        number_json(fraction_of(printer, sample->user_ns)), "cpu_fraction",
        number_json(fraction_of(printer, programs_ns + fmax(sample->user_ns, 0))));
    json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(json);
    putchar('\n');
}

static bool print_intervals(const struct arguments *arguments, struct watch_target target,
                            struct ticker *ticker, struct error *err)
{
    struct printer printer = {arguments->pool, arguments,
                              .cpus = (double)cpus_online(arguments->pool).count};
    bool as_json = argument(arguments, "json");
    struct watch *watch = watch_open(arguments->pool, target, err);
    if (!watch)
        return false;
    if (target.program && !as_json)
        puts(headings(&printer));
    while (ticker_next(ticker)) {
        SCOPED_POOL(pool);
        while (ticker_doze(ticker)) {
        }
        printer.pool = pool;
        if (!watch_read(watch, pool, &printer.sample, err))
            return false;
        if (as_json) {
            print_json(&printer);
        } else if (target.program) {
            puts(figures(&printer, printer.sample.total));
        } else {
            fputs(ticker->done > 1 ? "\n" : "", stdout);
            print_table(&printer);
        }
        if (!finish_output(err))
            return false;
    }
    return true;
}

static bool read_id(const struct arguments *arguments, const char *option, uint32_t *id,
                    struct error *err)
{
    const char *text = argument(arguments, option);
    uint64_t number = 0;
    if (text && !parse_count(text, 1, UINT32_MAX, &number, err))
        return CONTEXT(err, "--%s", option);
    *id = (uint32_t)number;
    return true;
}

/* A first operand that begins with a digit is the interval, unless a program has that name. */
static const char *name_given(const struct arguments *arguments, struct watch_target target)
{
    struct error ignored;
    const char *matched = NULL;
    const char *first = arguments->operands.count ? arguments->operands.items[0] : NULL;
    if (!first || target.program || target.pid)
        return NULL;
    return !isdigit((unsigned char)*first) ||
                   watch_find(arguments->pool, first, &target, &matched, &ignored)
               ? first
               : NULL;
}

static bool stat_programs(const struct arguments *arguments, struct error *err)
{
    struct watch_target target = {0};
    struct ticker ticker;
    const char *matched = NULL;
    if (!read_id(arguments, "id", &target.program, err) ||
        !read_id(arguments, "pid", &target.pid, err))
        return false;
    if (target.program && target.pid)
        return REJECT(err, "--id and --pid both choose what to watch; give one");
    const char *name = name_given(arguments, target);
    interrupt_catch();
    if (!ticker_parse(arguments, name != NULL, &ticker, err) || !access_check_privilege(err) ||
        (name && !watch_find(arguments->pool, name, &target, &matched, err)))
        return false;
    if (matched)
        fprintf(stderr, "switchmark: watching %s\n", text_printable(arguments->pool, matched));
    /* As with vmstat, a table is printed once unless an interval is given. */
    if (!target.program && arguments->operands.count == (name != NULL))
        ticker.count = 1;
    return print_intervals(arguments, target, &ticker, err);
}

static enum status run_stat(const struct arguments *arguments, struct error *err)
{
    return stat_programs(arguments, err) ? STATUS_OK : err->status;
}

const struct command stat_command = {
    .name = "stat",
    .operands = "[NAME | --id ID | --pid PID] [INTERVAL [COUNT]]",
    .summary = "Watch the cost of programs that are already loaded",
    .examples = "  sudo switchmark stat\n"
                "  sudo switchmark stat kepler_sched_switch_trace\n"
                "  sudo switchmark stat --pid 1234 --json 5 12\n",
    .most_operands = 3,
    .options = {stat_options},
    .run = run_stat,
};
