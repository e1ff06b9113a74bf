/* Awkward workloads, and the few things that the live tests need of BPF besides switchmark. */
#include "../../workloads/load.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define LONGEST_LIFE_S 120

static int named(char **arguments)
{
    prctl(PR_SET_NAME, arguments[0]);
    burn(30 * MILLISECOND_NS);
    return 0;
}

static void *burn_then_exec(void *unused)
{
    (void)unused;
    burn(200 * MILLISECOND_NS);
    execlp("switchmark-load", "switchmark-load", "loop", "500", (char *)NULL);
    die("exec");
}

/* 100 ms in the leader and 200 ms in a thread, which then becomes a loop of 500 ms. */
static int exec_from_thread(char **arguments)
{
    pthread_t thread;
    (void)arguments;
    burn(100 * MILLISECOND_NS);
    pthread_create(&thread, NULL, burn_then_exec, NULL);
    return pthread_join(thread, NULL);
}

static int daemonise(char **arguments)
{
    if (daemon(true, false) != 0 || fork() != 0)
        return 0;
    alarm(LONGEST_LIFE_S);
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_NAME, "daemon");
    burn(argument(arguments, 0, 0) * MILLISECOND_NS);
    return 0;
}

/* Three processes with one id, which run for 50, 100 and 150 ms. */
static int reuse_pid(char **arguments)
{
    pid_t pid = 0;
    (void)arguments;
    for (uint64_t turn = 1; turn <= 3; turn++) {
        struct clone_args clone = {
            .exit_signal = SIGCHLD, .set_tid = pid ? (uintptr_t)&pid : 0, .set_tid_size = pid != 0};
        pid = (pid_t)syscall(SYS_clone3, &clone, sizeof clone);
        if (pid == 0) {
            prctl(PR_SET_NAME, "reused");
            burn(turn * 50 * MILLISECOND_NS);
            _exit(0);
        }
        if (pid < 0 || await_workers() != 0)
            die("clone3");
    }
    return 0;
}

/* Faults one page for each byte that it passes on. */
_Noreturn static void relay(int from, int to)
{
    char byte = 0;
    prctl(PR_SET_NAME, "relay");
    alarm(LONGEST_LIFE_S);
    while (read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1)
        touch_pages(1);
    _exit(0);
}

/*
 * Three servers take six requests each in turn. Their ids are multiples of the argument, so with
 * 256 they all want one pair of adaptive's slots.
 */
static int take_turns(char **arguments)
{
    enum { SERVERS = 3, IN_A_ROW = 6 };
    const pid_t id_step = (pid_t)argument(arguments, 0, 1);
    int requests[SERVERS][2];
    int replies[2];
    char byte = 0;
    if (pipe(replies) != 0)
        die("pipe");
    for (int server = 0; server < SERVERS; server++) {
        pid_t pid = pipe(requests[server]) == 0 ? fork() : -1;
        for (; pid > 0 && pid % id_step; pid = fork())
            waitpid(pid, NULL, 0);
        if (pid < 0)
            die("fork");
        if (pid == 0 && getpid() % id_step)
            _exit(0);
        if (pid == 0)
            relay(requests[server][0], replies[1]);
    }
    for (size_t turn = 0; write(requests[turn / IN_A_ROW % SERVERS][1], &byte, 1) == 1 &&
                          read(replies[0], &byte, 1) == 1;)
        turn++;
    return 1;
}

/* Calls `visit` for each loaded program whose name begins so, and returns how many there are. */
static int each_program(const char *prefix, void (*visit)(int fd, char **arguments),
                        char **arguments)
{
    int count = 0;
    for (__u32 id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
        struct bpf_prog_info info = {0};
        __u32 size = sizeof info;
        int fd = bpf_prog_get_fd_by_id(id);
        if (bpf_obj_get_info_by_fd(fd, &info, &size) == 0 &&
            strncmp(info.name, prefix, strlen(prefix)) == 0) {
            count++;
            if (visit)
                visit(fd, arguments);
        }
        close(fd);
    }
    return count;
}

static int count_programs(char **arguments)
{
    return printf("%d\n", each_program(arguments[0] ? arguments[0] : "sm_", NULL, NULL)) < 0;
}

static void run_with_arguments(int fd, char **arguments)
{
    __u64 context[] = {argument(arguments, 0, 0), argument(arguments, 1, 0)};
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = context, .ctx_size_in = sizeof context);
    if (bpf_prog_test_run_opts(fd, &options) != 0)
        die("test run");
}

/* Calls the frequency observer's program as power:cpu_frequency would, with KHZ and CPU. */
static int change_frequency(char **arguments)
{
    return each_program("sm_frequency", run_with_arguments, arguments) != 1;
}

static int announce_and_stay(const char *word)
{
    puts(word);
    fflush(stdout);
    return (int)sleep(LONGEST_LIFE_S);
}

/* Oversubscribes the PMU with N instruction counters on each CPU. */
static int hold_counters(char **arguments)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_HARDWARE,
                                         .config = PERF_COUNT_HW_INSTRUCTIONS};
    for (uint64_t i = 0; i < argument(arguments, 0, 1); i++)
        for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
            syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, 0);
    return announce_and_stay("holding");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } tricks[] = {
        {"named", named},
        {"exec-from-thread", exec_from_thread},
        {"daemonise", daemonise},
        {"reuse-pid", reuse_pid},
        {"take-turns", take_turns},
        {"count-programs", count_programs},
        {"change-frequency", change_frequency},
        {"hold-counters", hold_counters},
    };
    for (size_t i = 0; count > 1 && i < sizeof tricks / sizeof tricks[0]; i++)
        if (strcmp(words[1], tricks[i].name) == 0)
            return tricks[i].run(words + 2);
    return 2;
}
