#include "support.h"

#include "base/text.h"
#include "scenario/load.h"

/* The scenario as it would be run, or the message. The host allows CPUs 2, 3 and 6. */
static const char *stored_form(struct pool *pool, const char *yaml, bool keeps_arguments)
{
    struct surroundings surroundings = {{(int[]){2, 3, 6}, 3, 0}, 42, true};
    struct bytes source = {(char *)yaml, strlen(yaml)};
    struct scenario scenario;
    struct error err;
    if (!scenario_parse(pool, "my.yaml", "/", source, &surroundings, &scenario, &err) ||
        !scenario_settle(pool, &scenario, &err)) {
        cr_expect_eq(err.status, STATUS_BAD_INPUT);
        return pool_strdup(pool, err.message);
    }

    if (keeps_arguments)
        scenario_keep_arguments(&scenario);
    return scenario_resolved(pool, &scenario);
}

static const char *outcome_of(struct pool *pool, const char *yaml)
{
    return stored_form(pool, yaml, true);
}

#define WORKLOADS "workloads:\n  - run: [sleep, \"1\"]\n"
#define BUDGET(limit) "budgets:\n  - {variant: \"sampled:100\", metric: share, max: " limit "}\n"
#define VARIANTS "variants: [probe, \"sampled:100\"]\n"

Test(scenario, files_as_people_save_them_give_the_clean_files_result)
{
    static const char *const forms[] = {
        "duration: 2s\r\nrounds: 3\r\nvariants: [probe, \"sampled:100\"]\r\nworkloads:\r\n  - run: "
        "[sleep, \"1\"]\r\n" BUDGET("0.05"),
        "\xef\xbb\xbf"
        "duration: 2 s\nrounds: \"3\"\n" VARIANTS WORKLOADS BUDGET("5%"),
        "---\n# a comment\nduration: 2000ms # another\nrounds: '3'\n" VARIANTS WORKLOADS BUDGET(
            "\"5 %\"") "...\n",
        "Duration: 2S\nROUNDS: 3\nvariants:\n  - PROBE\n  - Sampled: 100\nworkloads:\n  - RUN: "
        "[sleep, 1]\n" BUDGET("5e-2"),
        "duration: 2s\nrounds: 3\nvariants: [probe, sampled: 100]\n" WORKLOADS
        "budgets: [{variant: \"sampled: 100\", metric: SHARE, max: .05}]\n",
        "x-base: &base {run: [sleep, \"1\"]}\nduration: 2s\nrounds: 3\nvariants: [probe, &rate "
        "sampled:100]\nworkloads:\n  - <<: *base\n"
        "budgets: [{variant: *rate, metric: share, max: 0.05}]\n",
    };
    SCOPED_POOL(pool);
    const char *clean =
        outcome_of(pool, "duration: 2s\nrounds: 3\n" VARIANTS WORKLOADS BUDGET("0.05"));
    EXPECT_HAS(clean, "\"duration\":\"2s\"");
    EXPECT_HAS(clean, "\"variants\":[\"empty\",\"probe\",\"sampled:100\"]");
    EXPECT_HAS(clean, "\"max\":0.05");
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        cr_expect_str_eq(outcome_of(pool, forms[i]), clean);
}

Test(scenario, each_mistake_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {WORKLOADS "duraton: 2s\n",
         "my.yaml:3: unknown key \"duraton\": did you mean \"duration\"?"},
        {WORKLOADS "    cpu: 2\n", "my.yaml:3: unknown key \"cpu\": did you mean \"cpus\"?"},
        {WORKLOADS "    cpus: 2-4\n",
         "my.yaml:3: cpus: \"2-4\": CPU 4 is not available; this run may use CPUs 2-3,6"},
        {WORKLOADS "duration: 2\n", "my.yaml:3: duration: \"2\" has no unit"},
        {WORKLOADS "duration: 1,5s\n", "is not a duration"},
        {WORKLOADS "duration:\n", "my.yaml:3: duration: has no value"},
        {WORKLOADS "rounds: 0\n", "not a whole number from 1 to 10000"},
        {WORKLOADS "rounds: 10001\n", "not a whole number from 1 to 10000"},
        {WORKLOADS "rounds: 1\nRounds: 2\n", "my.yaml:4: key \"Rounds\" is given twice"},
        {WORKLOADS "variants: [prob]\n",
         "my.yaml:3: unknown variant \"prob\": did you mean \"probe\"?"},
        {WORKLOADS "variants: [\"sampled:-1\"]\n", "\"-1\" is not a whole number"},
        {WORKLOADS "variants: [sampled]\n", "write it as sampled:N"},
        {WORKLOADS "variants: [gone.o]\n", "gone.o: No such file"},
        {WORKLOADS "events: [cycles, instrucions]\n", "did you mean \"instructions\"?"},
        {WORKLOADS BUDGET("5"), "my.yaml:4: max: \"5\" would mean 500%: write 5% or 0.05"},
        {WORKLOADS "---\n" WORKLOADS, "a second YAML document"},
        {WORKLOADS "name: \xff\n", "my.yaml:3: not valid YAML"},
        {"workloads:\n\t- run: [x]\n", "my.yaml:2: not valid YAML"},
        {"workloads:\n  - run: sleep 1\n",
         "my.yaml:2: run: program \"sleep 1\" not found; there is no shell here"},
        {"workloads:\n  - {prepare: [sleep, 1], run: ./built -p word}\n", "there is no shell here"},
        {"workloads:\n  - run: sleep {scratch}\n", "there is no shell here"},
        {WORKLOADS "    env: [A=b]\n", "my.yaml:3: env: expected names with values"},
        {"workloads:\n  - run: [no-such-program]\n",
         "my.yaml:2: run: program \"no-such-program\" not found"},
        {"workloads:\n  - run: [sleep, {cpus}]\n", "put quotes around"},
        {"workloads:\n  - run: [sleep, \"{cpus*-1}\"]\n", "write {cpus*N} with a whole number"},
        {WORKLOADS "counters: none\nevents: [page-faults]\n", "both choose the counters"},
        {WORKLOADS "variants: []\n", "my.yaml:3: variants: the list is empty"},
        {WORKLOADS "budgets: [{variant: probe, metric: coverage, min: 95%, max: 0.1}]\n",
         "my.yaml:3: min: is above"},
        {"name: nothing\n", "needs \"workloads\""},
        {"", "my.yaml:1: expected keys"},
    };
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *message = outcome_of(pool, cases[i][0]);
        EXPECT_HAS(message, cases[i][1]);
    }
}

Test(scenario, adapts_to_the_allowed_cpus_and_leaves_other_braces_alone)
{
    SCOPED_POOL(pool);
    const char *resolved =
        outcome_of(pool, "workloads:\n  - {run: [sleep, \"-j{cpus}\", \"{cpus*8}\", \"{seed}\", "
                         "\"{print $1}\"], cpus: last}\n");
    EXPECT_HAS(resolved, "[\"sleep\",\"-j3\",\"24\",\"42\",\"{print $1}\"]");
    EXPECT_HAS(resolved, "\"cpus\":\"6\"");
}

Test(scenario, is_stored_without_arguments_or_the_values_of_env)
{
    SCOPED_POOL(pool);
    const char *resolved =
        stored_form(pool,
                    "workloads: [{run: [sleep, secret], prepare: [sleep], env: {A: secret}}]\n"
                    "agents: [{name: a, run: [sleep, secret], env: {B: secret, C: '{rate}'}}]\n",
                    false);

    EXPECT_HAS(resolved, "\"run\":[\"sleep\",\"[arguments left out]\"],\"prepare\":[\"sleep\"],"
                         "\"env\":{\"A\":null}");
    EXPECT_HAS(resolved, "\"env\":{\"B\":null,\"C\":\"{rate}\"}");
    cr_expect_null(strstr(resolved, "secret"), "%s", resolved);
}

Test(scenario, a_shipped_one_is_stored_whole)
{
    SCOPED_POOL(pool);
    struct surroundings surroundings = {{(int[]){0, 1}, 2, 0}, 42, false};
    struct scenario scenario;
    struct error err;
    cr_assert(scenario_load(pool, "mixed", &surroundings, &scenario, &err), "%s", err.message);

    const char *resolved = scenario_resolved(pool, &scenario);
    EXPECT_HAS(resolved, "[\"switchmark-load\",\"pingpong\",");
}

static const char *repeated(struct pool *pool, const char *format, int count)
{
    text_list pieces = {0};
    for (int i = 0; i < count; i++)
        PUSH(pool, pieces, pool_printf(pool, format, i + 1, i, i, i, i));
    return text_join(pool, pieces, "");
}

Test(scenario, is_refused_past_its_limits)
{
    const char *const cases[][2] = {
        {"x-0: &a0 [x]\n", "x-%1$d: &a%1$d [*a%2$d, *a%3$d, *a%4$d, *a%5$d]\n"},
        {"x-0: ", "["},
        {"x-0: &a [*a]\n", ""},
        {WORKLOADS "variants:\n", "  - sampled:%d\n"},
    };
    static const char *const messages[] = {"with aliases expanded",
                                           "nested deeper than the limit of 16",
                                           "with aliases expanded", "limit of 1024 variants"};
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *message =
            outcome_of(pool, pool_printf(pool, "%s%s", cases[i][0],
                                         repeated(pool, cases[i][1], i == 3 ? 1100 : 100)));
        EXPECT_HAS(message, messages[i]);
    }
}

Test(scenario, may_have_64_agents_and_no_more)
{
    static const char agent[] = "  - {name: a%d, pid: 1}\n";
    SCOPED_POOL(pool);
    const char *most =
        outcome_of(pool, pool_printf(pool, WORKLOADS "agents:\n%s", repeated(pool, agent, 64)));
    const char *more =
        outcome_of(pool, pool_printf(pool, WORKLOADS "agents:\n%s", repeated(pool, agent, 65)));

    EXPECT_HAS(most, "\"name\":\"a64\"");
    EXPECT_HAS(more, "my.yaml:68: name: more than the limit of 64 agents");
}

Test(scenario, every_shipped_one_loads_under_its_own_name_on_1_160_and_1024_cpus)
{
    static const char *const hosts[] = {"5", "0-159", "0-1023"};
    SCOPED_POOL(pool);
    for (size_t i = 0; i < shipped_scenario_count * COUNT_OF(hosts); i++) {
        const char *name = shipped_scenarios[i / COUNT_OF(hosts)].name;
        struct surroundings surroundings = {0};
        struct scenario scenario;
        struct error err;
        cr_assert(cpus_parse(pool, hosts[i % COUNT_OF(hosts)], &surroundings.allowed, &err));
        cr_assert(scenario_load(pool, name, &surroundings, &scenario, &err), "%s", err.message);
        cr_expect_str_eq(scenario.name, name);
        cr_expect_not_null(scenario.description);
    }
}

#define MEASURE(keys) "    measures: [{" keys "}]\n"
#define P99 MEASURE("name: p99, pattern: '([0-9]+)', better: lower")

Test(scenario, the_workloads_decide_how_a_slowdown_is_measured)
{
    static const char *const cases[][2] = {
        {WORKLOADS, "[\"cost\",\"accuracy\",\"work\"]"},
        {WORKLOADS "    progress: {file: done}\n", "[\"cost\",\"accuracy\",\"slowdown\",\"work\"]"},
        {"duration: once\n" WORKLOADS, "[\"cost\",\"accuracy\",\"slowdown\",\"work\"]"},
        {"duration: once\n" WORKLOADS P99, "[\"cost\",\"accuracy\",\"measures\",\"work\"]"},
        {"passes: slowdown\n" WORKLOADS P99, "\"passes\":[\"measures\"]"},
        {"passes: slowdown\n" WORKLOADS, "a slowdown takes a workload with \"progress\""},
    };
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_HAS(outcome_of(pool, cases[i][0]), cases[i][1]);
}

Test(scenario, mistakes_in_a_service_are_named_with_their_remedy)
{
    static const char *const cases[][2] = {
        {WORKLOADS "    progress: {}\n", "give one of \"file\" and \"event\""},
        {WORKLOADS "    progress: {event: cycles}\n", "counts time and not work"},
        {WORKLOADS P99 "  - {run: [\"true\"], ready: [\"true\"]}\n", "must come after workload 2"},
        {WORKLOADS "    scored: false\n", "nothing to score"},
        {WORKLOADS "    ready: [no-such-check]\n", "my.yaml:3: ready: program \"no-such-check\""},
        {WORKLOADS "    needs: {no-such-server: its-package}\n", "install the package its-package"},
        {WORKLOADS MEASURE("name: p99, pattern: '([0-9]+)'"), "which is higher or lower"},
        {WORKLOADS MEASURE("name: p99, pattern: '(\\d+)', better: lower"),
         "my.yaml:3: pattern: POSIX"},
        {WORKLOADS MEASURE("name: Share, pattern: '(1)', better: lower"),
         "switchmark's own metrics"},
        {WORKLOADS P99 "  - run: [\"true\"]\n" P99, "names two measures"},
        {WORKLOADS P99 "budgets: [{variant: probe, metric: p98, max: 2%}]\n", "p99"},
    };
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_HAS(outcome_of(pool, cases[i][0]), cases[i][1]);
}
