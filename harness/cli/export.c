#include "timeline/export.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"

static const struct option export_options[] = {
    {"format", "NAME", "csv (default): a row for each slice; perfetto: a track for each CPU"},
    {"output", "FILE", "in place of standard output"},
    {0},
};

static enum status run_export(const struct arguments *arguments, struct error *err)
{
    const char *name = argument(arguments, "format");
    const char *path = arguments->operands.items[0];
    const struct export_format *format = export_format_named(name ? name : "csv", err);
    struct timeline *timeline = format && check_output_is_not(arguments, path, err)
                                    ? timeline_open(arguments->pool, path, err)
                                    : NULL;
    struct output *output =
        timeline ? output_open(arguments->pool, argument(arguments, "output"), err) : NULL;
    text_list warnings = {0};
    interrupt_catch();
    if (!output || !export_timeline(timeline, format, output->stream, &warnings, err) ||
        !output_commit(output, err))
        return err->status;
    print_warnings(warnings);
    return STATUS_OK;
}

const struct command export_command = {
    .name = "export",
    .operands = "FILE",
    .summary = "Write a timeline's slices as CSV or as a Perfetto trace",
    .examples = "  switchmark export mixed.timeline --format csv -o slices.csv\n"
                "  switchmark export mixed.timeline --format perfetto -o trace.json\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = {export_options},
    .run = run_export,
};
