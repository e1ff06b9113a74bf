#include "support.h"

#include "base/file.h"
#include "result/fields.h"
#include "timeline/replay.h"
#include "timeline/synthetic.h"
#include "timeline/trace_line.h"

Test(trace_line, every_tracers_form_is_read_with_awkward_names)
{
    static const char *const lines[] = {
        "     Web [1] x:y    71 [003]  12.000500: sched:sched_switch: prev_comm=Web [1] x:y "
        "prev_pid=71 prev_prio=120 prev_state=S ==> next_comm=a ==> b:2 next_pid=72 next_prio=-1",
        "Web [1] x:y 70/71 [003] 12.000500000:          1 sched:sched_switch: Web [1] x:y:71 [120] "
        "S ==> a ==> b:2:72 [-1]",
        "     Web [1] x:y-71    [003]    12.000500: sched_switch:         Web [1] x:y:71 [120] R+ "
        "==> a ==> b:2:72 [98]",
        "     Web [1] x:y-71 (     70) [003] d..2.    12.000500: sched_switch: prev_comm=Web [1] "
        "x:y prev_pid=71 prev_prio=120 prev_state=D|K ==> next_comm=a ==> b:2 next_pid=72 "
        "next_prio=120",
        "buffer:  Web [1] x:y-71 [003] 12.000500000: sched_switch:  prev_comm=Web [1] x:y "
        "prev_pid=71 "
        "prev_prio=120 prev_state=1 next_comm=a ==> b:2 next_pid=72 next_prio=120",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct trace_line line = trace_line_parse(lines[i]);
        cr_assert_eq(line.kind, LINE_SWITCH, "line %zu", i);
        cr_expect(line.cpu == 3 && line.time_ns == 12000500000 && line.prev.tid == 71 &&
                  line.next.tid == 72);
        cr_expect_str_eq(line.prev.name, "Web [1] x:y");
        cr_expect_str_eq(line.next.name, "a ==> b:2");
    }
}

Test(trace_line, losses_other_events_and_damage_are_told_apart)
{
    static const struct {
        const char *text;
        enum line_kind kind;
        uint64_t lost;
    } cases[] = {
        {"CPU:1 [LOST 20 EVENTS]", LINE_LOSS, 20},
        {"CPU:1 [7 EVENTS DROPPED]", LINE_LOSS, 7},
        {"CPU:1 [EVENTS DROPPED]", LINE_LOSS, 1},
        {"  make 9 [001] 5.000001: PERF_RECORD_LOST lost 33", LINE_LOSS, 33},
        {"# entries-in-buffer/entries-written: 10/14   #P:2", LINE_LOSS, 4},
        {"  make-9 [001] 5.000001: sched_wakeup: comm=cc pid=10", LINE_IGNORED, 0},
        {"cpus=2", LINE_IGNORED, 0},
        {"  make-9 [001] 5.000001: sched_switch: prev_comm=make prev_pid=9 prev_pr", LINE_DAMAGED,
         0},
        {"Dear reader,", LINE_FOREIGN, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct trace_line line = trace_line_parse(cases[i].text);
        cr_expect(line.kind == cases[i].kind && line.lost == cases[i].lost, "%s", cases[i].text);
    }
}

/* Replays `exact` and `probe`. NULL, with the reason, if the bytes are refused. */
static const struct scenario_result *replayed(struct pool *pool, struct bytes bytes,
                                              struct error *err)
{
    FILE *stream = pool_stream(pool, fmemopen(bytes.data, bytes.size, "r"));
    struct timeline *timeline = timeline_open_stream(pool, stream, "given", err);
    struct result *result = shape_blank(&result_shape, NEW(pool, struct result));
    if (!timeline)
        return NULL;
    struct scenario scenario = replay_scenario(timeline);
    cr_assert(spec_parse(pool, "exact", NULL, NULL, ADD(pool, scenario.variants), err) &&
              spec_parse(pool, "probe", NULL, NULL, ADD(pool, scenario.variants), err));
    return replay(pool, timeline, &scenario,
                  (struct replay_options){.program_ns = NAN, .threads = 1}, result, err)
               ? result->scenarios.items
               : NULL;
}

Test(replay, text_is_scored_on_whole_slices_and_none_spans_a_loss)
{
    static char text[] = "x-0 [000] 1.000000: sched_switch: idle:0 [120] R ==> a:1 [120]\r\n"
                         "a-1 [000] 1.000010: sched_switch: a:1 [120] S ==> b:2 [120]\n"
                         "b-2 [000] 1.000030: sched_switch: b:2 [120] S ==> a:1 [120]\n"
                         "a-1 [000] 1.000035: sched_switch: a:1 [120] S ==> b:2 [120]\n"
                         "CPU:0 [LOST 2 EVENTS]\n"
                         "b-2 [000] 1.000900: sched_switch: b:2 [120] S ==> idle:0 [120]\n";
    SCOPED_POOL(pool);
    struct error err;
    const struct scenario_result *scenario =
        replayed(pool, (struct bytes){text, strlen(text)}, &err);
    cr_assert(scenario && scenario->processes.count == 2);
    const struct process_row *rows = scenario->processes.items;
    EXPECT_EQUAL(rows[0].truth.of[0], 15000);
    EXPECT_EQUAL(rows[0].attributed.items[0].of[0], 15000);
    EXPECT_EQUAL(rows[0].attributed.items[1].of[0], 5000);
    EXPECT_EQUAL(rows[1].truth.of[0], 20000);
    EXPECT_EQUAL(scenario->timeline.dropped, 2);
    cr_expect(isnan(scenario->variants.items[0].cost.ns_per_call.value));
}

Test(replay, a_run_time_from_before_the_starting_total_bills_nothing)
{
    SCOPED_POOL(pool);
    struct error err;
    struct bytes bytes;
    struct result *run = shape_blank(&result_shape, NEW(pool, struct result));
    struct scenario_result *about = shape_blank(&scenario_shape, NEW(pool, struct scenario_result));
    const char *path = pool_printf(pool, "%s/timeline", file_temporary_directory(pool, &err));
    struct timeline_writer *writer = writer_create(pool, path, false, &err);
    run->schema = RESULT_SCHEMA;
    about->name = "stale";
    about->counters = "none";
    about->cpus = 1;
    about->interval_ns = 1e9;
    PUSH(pool, about->metrics, TIME_METRIC);
    cr_assert(writer && writer_begin(writer, run, about, SOURCE_RECORDED, &err));

    /* Both start at 5,000 ns. The first leaves its CPU with less, and the second with more. */
    for (uint32_t task = 1; task <= 2; task++) {
        struct timeline_task existing = {task, task, task, .workload = 1};
        existing.totals[TOTAL_RUNTIME_NS] = 5000;
        writer_add(writer, &(struct timeline_event){.kind = EVENT_EXISTING, .task = task},
                   &existing);
    }
    writer_add(writer,
               &(struct timeline_event){.time_ns = 1000, .task = 1, .next = 2, .runtime_ns = 4000},
               NULL);
    writer_add(writer, &(struct timeline_event){.time_ns = 3000, .task = 2, .runtime_ns = 7000},
               NULL);
    cr_assert(writer_end(writer, &err) && file_read(pool, path, 1 << 20, &bytes, &err));

    const struct scenario_result *scenario = replayed(pool, bytes, &err);
    cr_assert(scenario, "%s", err.message);
    EXPECT_EQUAL(scenario->truth.cpu_ns, 2000);
    EXPECT_EQUAL(
        result_score(&scenario->variants.items[0], SCOPE_PROCESS, TIME_METRIC, SCORE_WAPE).value,
        0);
}

static struct bytes generated(struct pool *pool, size_t cpus, uint64_t duration_ns,
                              uint64_t *switches)
{
    struct error err;
    struct bytes bytes;
    struct result *run = shape_blank(&result_shape, NEW(pool, struct result));
    const char *path = pool_printf(pool, "%s/timeline", file_temporary_directory(pool, &err));
    struct timeline_writer *writer = writer_create(pool, path, false, &err);
    run->schema = RESULT_SCHEMA;
    cr_assert(writer &&
              synthetic_generate(writer, run, (struct synthetic_host){cpus, duration_ns, false},
                                 switches, &err) &&
              file_read(pool, path, 1 << 30, &bytes, &err));
    return bytes;
}

Test(replay, reads_back_every_generated_switch_at_1_160_and_1024_cpus)
{
    static const size_t counts[] = {1, 160, 1024};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        SCOPED_POOL(pool);
        struct error err;
        uint64_t switches = 0;
        const struct scenario_result *scenario =
            replayed(pool, generated(pool, counts[i], 50000000, &switches), &err);
        cr_assert(scenario, "%s", err.message);
        cr_expect(scenario->complete && scenario->timeline.switches == (double)switches &&
                  scenario->lost_switches == 0);
        EXPECT_NEAR(scenario->truth.cpu_ns / (50e6 * (double)counts[i]), 0.88, 0.12);
        EXPECT_EQUAL(
            result_score(&scenario->variants.items[0], SCOPE_PROCESS, TIME_METRIC, SCORE_WAPE)
                .value,
            0);
        cr_expect_str_eq(scenario->timeline.source, SOURCE_SYNTHETIC);
    }
}

Test(recording, opens_up_to_its_last_whole_block_when_cut_off_and_names_the_offset_of_damage)
{
    SCOPED_POOL(pool);
    struct error err;
    uint64_t switches = 0;
    struct bytes bytes = generated(pool, 8, 1000000000, &switches);
    const struct scenario_result *half =
        replayed(pool, (struct bytes){bytes.data, bytes.size / 2}, &err);
    cr_assert(half && !half->complete);
    EXPECT_NEAR(half->timeline.switches / (double)switches, 0.35, 0.15);
    for (size_t at = 0; at < bytes.size; at += at < 40 ? 1 : 9973) {
        SCOPED_POOL(scope);
        bytes.data[at] ^= 0x10;
        cr_expect(!replayed(scope, bytes, &err) && err.status == STATUS_BAD_INPUT,
                  "damage at %zu went unnoticed", at);
        EXPECT_HAS(err.message, at ? "given: offset " : "given: line ");
        bytes.data[at] ^= 0x10;
    }
}
