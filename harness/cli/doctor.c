#include "base/clock.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/progress.h"
#include "host/access.h"
#include "host/cgroup.h"
#include "host/energy.h"
#include "host/facts.h"
#include "measure/self_test.h"
#include "result/store.h"
#include "scenario/load.h"

#include <string.h>
#include <unistd.h>

static const struct option doctor_options[] = {
    {"self-test", NULL, "also check truth and the counters against known loops"},
    {"out", "DIR", "with --self-test: leave self-test.txt there, to attach to a bug report"},
    {"overwrite", NULL, "replace an earlier one"},
    {0},
};

/* Only FAIL stops measurement. */
#define OK "ok"
#define LIMITED "note"
#define BROKEN "FAIL"

/* Everything that has been said, for --out. */
static struct {
    struct pool *pool;
    text_list lines;
} transcript;

static void say(const char *state, const char *subject, const char *finding)
{
    const char *line = pool_printf(transcript.pool, "%-5s %-15s %s", state, subject,
                                   text_printable(transcript.pool, finding));
    PUSH(transcript.pool, transcript.lines, line);
    puts(line);
}

static bool say_check(const char *subject, bool (*check)(struct error *), const char *if_passed)
{
    struct error err;
    bool passed = check(&err);
    say(passed ? OK : BROKEN, subject, passed ? if_passed : err.message);
    return passed;
}

static void examine_machine(struct pool *pool)
{
    struct host_facts host = host_facts_read(pool);
    say(OK, "kernel", host.kernel);
    say(OK, "CPUs",
        pool_printf(pool, "%s; online %s, allowed %s", host.cpu ? host.cpu : "unknown model",
                    host.cpus_online, host.cpus_allowed));
    if (text_equal(host.virtualisation, "none"))
        say(OK, "virtualisation", "none detected");
    else if (text_equal(host.virtualisation, "unknown"))
        say(LIMITED, "virtualisation",
            "unknown: the firmware names no hypervisor, which does not rule one out");
    else if (text_equal(host.virtualisation, EMULATED))
        say(LIMITED, "virtualisation",
            "emulated: errors can be measured, but costs are meaningless");
    else
        say(LIMITED, "virtualisation",
            pool_printf(pool, "%s: costs are noisier than on bare metal; try gate --self-check",
                        host.virtualisation));
    if (!host.governor)
        say(LIMITED, "CPU governor", "none: this host does not let the kernel set the frequency");
    else if (text_equal(host.governor, "performance"))
        say(OK, "CPU governor", host.governor);
    else
        say(LIMITED, "CPU governor",
            pool_printf(pool, "%s: costs will drift; cpupower frequency-set -g performance",
                        host.governor));
}

/* By trying, never by version: a distribution's kernel may have much of a later one. */
static void examine_kernel(void)
{
    SCOPED_POOL(pool);
    struct error ignored;
    const struct {
        const char *name;
        bool is_present;
        const char *needed_for;
    } features[] = {
        {"BPF statistics", program_stats_enable(pool, &ignored), "cost and error"},
        {"ring buffers", kernel_has_ring_buffers(), "error and timelines"},
        {"task iterators", kernel_has_task_iterators(), "error and timelines"},
        {"task storage", kernel_has_task_storage(),
         "switchmark's own variants, and error in hardware counters"},
        {"counter reads", !kernel_lacks_read_value(), "Kepler's own object"},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++)
        say(features[i].is_present ? OK : LIMITED, features[i].name,
            pool_printf(pool, "%sfor %s", features[i].is_present ? "" : "missing, and needed ",
                        features[i].needed_for));
}

static void examine_as_root(struct pool *outer)
{
    SCOPED_POOL(pool);
    struct counters counters;
    struct error err;
    const char *cgroup = cgroup_own(outer);
    text_list others = programs_on_switch(pool);
    if (!counters_open(pool, COUNTERS_HARDWARE, (event_list){0}, &counters, &err))
        say(LIMITED, "PMU",
            "none: software counters stand in; for hardware ones use bare metal or a virtual PMU");
    else
        say(counters.missing.count ? LIMITED : OK, "PMU",
            counters.missing.count ? text_join(pool, counters.missing, "; ")
                                   : "cycles, instructions and cache misses");
    if (energy_meter_open(pool))
        say(OK, "energy", "RAPL is readable");
    else
        say(LIMITED, "energy", "no RAPL, so no joules; on bare metal, modprobe intel_rapl_msr");
    if (cgroup && access(cgroup, W_OK) == 0)
        say(OK, "cgroup v2", "writable: each workload gets its own");
    else
        say(LIMITED, "cgroup v2", "not writable, so no error by cgroup; mount it read-write");
    if (others.count)
        say(LIMITED, "sched_switch",
            pool_printf(pool, "%s will slow every switch; stop it while you measure",
                        text_join(pool, others, ", ")));
    else
        say(OK, "sched_switch", "no other BPF program is attached");
}

static void examine_tools(struct pool *pool)
{
    static const char *const tools[][3] = {
        {"switchmark-load", "most scenarios", "install it beside switchmark"},
        {"make", "the build scenarios", "install make"},
        {"cc", "the build scenarios", "install gcc and the C library's headers"},
        {"stress-ng", "the staircase scenario", "install stress-ng"},
        {"curl", "scoring agents", "install curl"},
        {"gnuplot", "figures", "install gnuplot"},
    };
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        bool found = tree_find_program(pool, tools[i][0], NULL);
        say(found ? OK : LIMITED, tools[i][0],
            found ? pool_printf(pool, "for %s", tools[i][1])
                  : pool_printf(pool, "missing, and needed for %s: %s", tools[i][1], tools[i][2]));
    }
}

static struct output *open_transcript(const struct arguments *arguments, struct error *err)
{
    const char *path = pool_printf(arguments->pool, "%s/self-test.txt", argument(arguments, "out"));
    if (access(path, F_OK) == 0 && !argument(arguments, "overwrite")) {
        REJECT(err, "%s exists already; choose another --out, or give --overwrite", path);
        return NULL;
    }
    return file_make_directory(argument(arguments, "out"), err)
               ? output_open(arguments->pool, path, err)
               : NULL;
}

static bool save_transcript(struct output *output, const struct result *result, struct error *err)
{
    fprintf(output->stream, "%s\n\n", text_join(transcript.pool, transcript.lines, "\n"));
    shape_write(output->stream, &result_shape, result, false);
    if (!output_commit(output, err))
        return false;
    fprintf(stderr, "switchmark: wrote %s\n", text_printable(transcript.pool, output->path));
    return true;
}

static bool run_self_test(const struct arguments *arguments, struct error *err)
{
    static const char *const states[] = {
        [SELF_TEST_PASSED] = OK, [SELF_TEST_FAILED] = BROKEN, [SELF_TEST_NOTE] = LIMITED};
    struct outcome outcome;
    struct output *output = NULL;
    bool passed = true;
    if (!outcome_begin(arguments, &outcome, err) || !outcome_take_machine(&outcome, err) ||
        (argument(arguments, "out") && !(output = open_transcript(arguments, err))))
        return false;
    self_test_lines lines = self_test(
        (struct run){arguments->pool, &outcome.result, progress_begin(0, false), .recorder = NULL});
    progress_clear();
    if (interrupt_requested())
        return FAIL(err, "interrupted");
    EACH(line, lines) {
        say(states[line->state], "self-test", line->text);
        passed = passed && line->state != SELF_TEST_FAILED;
    }
    outcome.result.complete = true;
    print_warnings(outcome.result.warnings);
    return (!output || save_transcript(output, &outcome.result, err)) && finish_output(err) &&
           (passed ||
            FAIL(err, "the self-test failed, so results from this host cannot be trusted"));
}

static enum status run_doctor(const struct arguments *arguments, struct error *err)
{
    struct error ignored;
    if (argument(arguments, "out") && !argument(arguments, "self-test")) {
        REJECT(err, "--out goes with --self-test");
        return err->status;
    }
    transcript.pool = arguments->pool;
    bool privileged = say_check("privilege", access_check_privilege, "may load BPF programs");
    bool has_btf = say_check("BTF", access_check_btf, "the kernel describes its types");
    examine_machine(arguments->pool);
    if (privileged) {
        access_prepare(&ignored);
        examine_kernel();
        examine_as_root(arguments->pool);
    } else {
        say(LIMITED, "PMU",
            "not examined without privilege, nor energy, cgroups or other programs on the "
            "tracepoint");
    }
    examine_tools(arguments->pool);
    if (!finish_output(err))
        return err->status;
    if (!privileged || !has_btf)
        FAIL(err, "this host cannot measure until the line marked FAIL is put right");
    else if (!argument(arguments, "self-test") || run_self_test(arguments, err))
        return STATUS_OK;
    return err->status;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Say what this host can measure, and how to fix what it cannot",
    .examples = "  sudo switchmark doctor\n"
                "  sudo switchmark doctor --self-test --out self-test\n",
    .options = {doctor_options},
    .run = run_doctor,
};
