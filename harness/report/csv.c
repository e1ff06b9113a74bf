/* Tidy rows that R and pandas read as they are. Rounds count from 0. */
#include "report/report.h"

#include "base/parse.h"
#include "base/text.h"
#include "report/caveat_wording.h"
#include "report/escape.h"
#include "report/measurements.h"
#include "result/fields.h"

#include <inttypes.h>

/* What the rows of one scenario share. */
struct sheet {
    FILE *stream;
    const char *host;
    const struct result *result;
    const struct scenario_result *scenario;
};

static void write_field(FILE *stream, const char *text)
{
    fputc(',', stream);
    write_csv_text(stream, text ? text : "");
}

static void begin_row(const struct sheet *sheet)
{
    write_csv_text(sheet->stream, sheet->host);
    write_field(sheet->stream, sheet->scenario->name);
}

static void write_provenance(const struct sheet *sheet, const char *variant)
{
    const struct variant_result *known = result_variant(sheet->scenario, variant);
    write_field(sheet->stream, sheet->result->started);
    write_field(sheet->stream, sheet->scenario->counters);
    write_field(sheet->stream, known ? known->kind : "observer");
    write_field(sheet->stream, known ? known->sha256 : NULL);
    write_field(sheet->stream, sheet->scenario->complete ? "TRUE" : "FALSE");
}

/* Every row has the caveats of the whole run, since they may be why other rows are missing. */
static void end_row(const struct sheet *sheet, caveat_set caveats)
{
    SCOPED_POOL(pool);
    caveats |= caveats_of(sheet->result->caveats, NULL, NULL);
    write_field(sheet->stream, caveat_codes(pool, caveats));
    fputc('\n', sheet->stream);
}

static caveat_set caveats_for(const struct sheet *sheet, enum figure_id figure,
                              const struct variant_result *variant, const char *metric)
{
    return caveats_on(sheet->result->caveats, sheet->scenario, &figures[figure],
                      (struct figure_owner){variant, .metric = metric});
}

static void write_value(const struct sheet *sheet, double round, const char *variant,
                        const char *metric, double value, caveat_set caveats)
{
    if (!isfinite(value))
        return;
    begin_row(sheet);
    write_csv_number(sheet->stream, round);
    write_field(sheet->stream, variant);
    write_field(sheet->stream, metric);
    write_csv_number(sheet->stream, value);
    write_provenance(sheet, variant);
    end_row(sheet, caveats);
}

/* A figure that has no value for each round gets one row, with no round. */
static void write_rounds(const struct sheet *sheet)
{
    SCOPED_POOL(pool);
    measurement_list measurements = measurements_of(pool, sheet->result, sheet->scenario);
    EACH(slot, sheet->scenario->slots) {
        if (result_is_emulated(sheet->result))
            break;
        const struct {
            const char *name;
            double value;
        } values[] = {{"ns_per_call", slot->run_time_ns / slot->run_count},
                      {"run_time_ns", slot->run_time_ns},
                      {"run_cnt", slot->run_count},
                      {"wall_ns", slot->wall_ns},
                      {"position", (double)slot->position}};
        caveat_set caveats = caveats_for(sheet, FIGURE_NS_PER_CALL,
                                         result_variant(sheet->scenario, slot->variant), NULL);
        for (size_t i = 0; i < COUNT_OF(values); i++)
            write_value(sheet, (double)slot->block, slot->variant, values[i].name, values[i].value,
                        caveats);
    }
    EACH(measurement, measurements) {
        number_list samples = measurement->estimate.samples;
        if (sheet->scenario->slots.count && text_equal(measurement->metric, "ns_per_call"))
            continue;
        for (size_t round = 0; round < samples.count; round++)
            write_value(sheet, (double)round, measurement->subject, measurement->metric,
                        samples.items[round], measurement->caveats);
        if (!samples.count)
            write_value(sheet, NAN, measurement->subject, measurement->metric,
                        measurement->estimate.value, measurement->caveats);
    }
}

static void write_summary(const struct sheet *sheet)
{
    SCOPED_POOL(pool);
    measurement_list measurements = measurements_of(pool, sheet->result, sheet->scenario);
    EACH(measurement, measurements) {
        begin_row(sheet);
        write_field(sheet->stream, measurement->subject);
        write_field(sheet->stream, measurement->metric);
        write_csv_number(sheet->stream, measurement->estimate.value);
        write_csv_number(sheet->stream, measurement->estimate.low);
        write_csv_number(sheet->stream, measurement->estimate.high);
        write_field(sheet->stream, measurement->unit);
        write_provenance(sheet, measurement->subject);
        end_row(sheet, measurement->caveats);
    }
}

/* A process, a cgroup or the background, in one round. */
struct account {
    const char *identity[4]; /* its own columns, as far as they are not NULL */
    struct values truth;
    values_list attributed;
    const char *cgroup;   /* these two end a process's row */
    const char *workload; /* NULL for a cgroup */
};

static void write_account(const struct sheet *sheet, const struct account *account)
{
    const struct scenario_result *scenario = sheet->scenario;
    for (size_t cell = 0; cell < account->attributed.count * scenario->metrics.count; cell++) {
        size_t metric = cell % scenario->metrics.count;
        const struct variant_result *variant =
            &scenario->variants.items[cell / scenario->metrics.count];
        double attributed = account->attributed.items[cell / scenario->metrics.count].of[metric];
        if (isnan(attributed))
            continue;
        begin_row(sheet);
        for (size_t i = 0; i < COUNT_OF(account->identity) && account->identity[i]; i++)
            write_field(sheet->stream, account->identity[i]);
        write_field(sheet->stream, variant->name);
        write_field(sheet->stream, scenario->metrics.items[metric]);
        write_csv_number(sheet->stream, account->truth.of[metric]);
        write_csv_number(sheet->stream, attributed);
        write_csv_number(sheet->stream, metric && !isnan(variant->counter_scale)
                                            ? variant->counter_scale
                                            : variant->scale);
        write_provenance(sheet, variant->name);
        if (account->workload) {
            write_field(sheet->stream, account->cgroup);
            write_field(sheet->stream, account->workload);
        }
        end_row(sheet, caveats_for(sheet, FIGURE_WAPE, variant, scenario->metrics.items[metric]));
    }
}

static const char *digits(struct pool *pool, int64_t number)
{
    return pool_printf(pool, "%" PRId64, number);
}

static void write_processes(const struct sheet *sheet)
{
    EACH(row, sheet->scenario->processes) {
        SCOPED_POOL(pool);
        write_account(sheet, &(struct account){{digits(pool, row->round), digits(pool, row->pid),
                                                digits(pool, row->start_ns), row->comm},
                                               row->truth,
                                               row->attributed,
                                               row->cgroup,
                                               digits(pool, row->workload)});
    }
    EACH(round, sheet->scenario->rounds) {
        SCOPED_POOL(pool);
        if (round->background_truth.count)
            write_account(sheet,
                          &(struct account){{digits(pool, round->round), "", "", BACKGROUND_NAME},
                                            round->background_truth,
                                            round->background_attributed,
                                            NULL,
                                            "0"});
    }
}

static void write_cgroups(const struct sheet *sheet)
{
    EACH(row, sheet->scenario->cgroups) {
        SCOPED_POOL(pool);
        write_account(sheet,
                      &(struct account){.identity = {digits(pool, row->round),
                                                     row->name ? row->name : BACKGROUND_NAME},
                                        .truth = row->truth,
                                        .attributed = row->attributed});
    }
}

static void write_program(const struct sheet *sheet, const char *variant,
                          const struct program_result *program)
{
    const char *const words[] = {variant, program->name, program->hook,
                                 program->state ? program->state : program->role};
    const double costs[] = {program->calls_per_s, program->ns_per_call.value,
                            program->ns_per_call.low, program->ns_per_call.high,
                            program->cpu_fraction.value};
    begin_row(sheet);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        write_field(sheet->stream, words[i]);
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        write_csv_number(sheet->stream, result_is_emulated(sheet->result) ? NAN : costs[i]);
    write_csv_number(sheet->stream, program->work.instructions);
    write_csv_number(sheet->stream, program->work.helper_calls);
    write_provenance(sheet, variant);
    end_row(sheet, caveats_for(sheet, FIGURE_PROGRAM_NS_PER_CALL,
                               result_variant(sheet->scenario, variant), NULL));
}

/* A reader or an agent's processes get a row too, so that the rows hold a variant's whole cost. */
static void write_programs(const struct sheet *sheet)
{
    EACH(variant, sheet->scenario->variants) {
        struct program_result reader;
        shape_blank(&program_shape, &reader);
        reader.name = "(user space)";
        reader.state = STATE_MEASURED;
        reader.cpu_fraction = variant->cost.reader_fraction;
        EACH(program, variant->programs)
            write_program(sheet, variant->name, program);
        if (reader.cpu_fraction.value > 0)
            write_program(sheet, variant->name, &reader);
    }
}

bool report_csv(FILE *stream, const struct report *report, struct error *err)
{
    static const struct {
        const char *name;
        const char *columns;
        void (*write)(const struct sheet *sheet);
        const char *last_columns; /* after the shared ones, which so keep their places */
    } tables[] = {
        {"rounds", "round,variant,metric,value", write_rounds, ""},
        {"summary", "variant,metric,value,low,high,unit", write_summary, ""},
        {"processes", "round,pid,start_ns,comm,variant,metric,true,attributed,scale",
         write_processes, ",cgroup,workload"},
        {"cgroups", "round,cgroup,variant,metric,true,attributed,scale", write_cgroups, ""},
        {"programs",
         "variant,program,hook,state,calls_per_s,ns_per_call,ns_per_call_low,ns_per_call_high,cpu_"
         "fraction,instructions,helper_calls",
         write_programs, ""},
    };
    SCOPED_POOL(pool);
    size_t table = 0;
    if (report->table && !PARSE_NAME(report->table, "table", tables, &table, err))
        return false;
    fprintf(stream, "host,scenario,%s,started,counters,kind,sha256,complete%s,caveats\n",
            tables[table].columns, tables[table].last_columns);
    EACH(result, report->results) {
        const char *host = report_result_name(pool, report->results, result);
        bool label_is_one_host = result->label != NULL;
        EACH(other, report->results)
            label_is_one_host = label_is_one_host && (!text_equal(other->label, result->label) ||
                                                      report_same_hardware(other, result));
        EACH(scenario, result->scenarios)
            tables[table].write(&(struct sheet){stream, label_is_one_host ? result->label : host,
                                                result, scenario});
    }
    return true;
}
