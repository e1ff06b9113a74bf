#include "keeper/process.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/priority.h"
#include "keeper/launch.h"
#include "keeper/output.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_NS (500 * MILLISECOND_NS)
/* How long the processes that a finished command leaves behind may go on. */
#define LINGER_NS (5 * SECOND_NS)
#define WAKE_MS 20
#define READY_RETRY_NS (20 * MILLISECOND_NS)

struct child {
    pid_t pid; /* 0 once it has been reaped */
    int status;
};

struct keeping {
    struct keeper_task task;
    struct launcher *launcher;
    int socket;
    int signals;
    int output_fd;
    struct output *output;
    struct tree_run ended;
    struct child command;
    struct child ready_check;
    bool has_children;
    bool has_orders;
    bool started;
    bool paused;
    bool stopping;
    bool orphaned; /* the harness is gone, or done with us */
    bool left_daemons;
};

static void tell(const struct keeping *keeper, enum keeper_news news, double cpu_ns,
                 const char *text, const char *output)
{
    struct keeper_message message = {.news = news,
                                     .left_daemons = keeper->left_daemons,
                                     .cpu_ns = cpu_ns,
                                     .ended = keeper->ended};
    strncpy(message.text, text ? text : "", sizeof message.text - 1);
    strncpy(message.output, output ? output : "", sizeof message.output - 1);
    send(keeper->socket, &message, sizeof message, MSG_NOSIGNAL);
}

static void reap(struct keeping *keeper)
{
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (child == keeper->command.pid)
            keeper->command = (struct child){0, status};
        if (child == keeper->ready_check.pid)
            keeper->ready_check = (struct child){0, status};
    }
    keeper->has_children = child == 0;
}

static void read_order(struct keeping *keeper)
{
    char order = 0;
    keeper->orphaned = keeper->orphaned || recv(keeper->socket, &order, 1, 0) <= 0;
    keeper->has_orders = keeper->has_orders || order == ORDER_PREPARE || order == ORDER_START;
    keeper->started = keeper->started || order == ORDER_START;
    keeper->stopping = keeper->stopping || order == ORDER_STOP || keeper->orphaned;
    if (order == ORDER_START && keeper->paused)
        launcher_pause(keeper->launcher, keeper->paused = false);
    if (order == ORDER_PAUSE) {
        launcher_pause(keeper->launcher, keeper->paused = true);
        tell(keeper, NEWS_PAUSED, 0, NULL, NULL);
    }
}

/* Waits for one thing to happen, and takes note of it. */
static void attend(struct keeping *keeper, int timeout_ms)
{
    struct pollfd sources[] = {{keeper->orphaned ? -1 : keeper->socket, POLLIN, 0},
                               {keeper->signals, POLLIN, 0},
                               {keeper->output_fd, POLLIN, 0}};
    struct signalfd_siginfo received;
    poll(sources, COUNT_OF(sources), timeout_ms);
    if (sources[0].revents)
        read_order(keeper);
    if (sources[1].revents && read(keeper->signals, &received, sizeof received) > 0 &&
        received.ssi_signo != SIGCHLD)
        keeper->stopping = keeper->orphaned = true;
    if (sources[2].revents)
        output_read(keeper->output);
    reap(keeper);
}

static const char *ending_of(struct pool *pool, int status)
{
    if (WIFSIGNALED(status))
        return pool_printf(pool, "was killed by signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    return pool_printf(pool, "exited with status %d", WEXITSTATUS(status));
}

static const char *name_of(struct pool *pool, const struct keeping *keeper, text_list command)
{
    const char *words = tree_public_line(pool, command, keeper->task.spec->keeps_arguments);
    return text_shorten(pool, text_printable(pool, words), 120);
}

/* Adds the tree's last output to an error that has been set. Returns false. */
static bool quote_output(struct keeping *keeper, struct error *err)
{
    SCOPED_POOL(pool);
    error_quote(err, "%s", output_quotation(pool, keeper->output));
    return false;
}

static bool command_failed(struct keeping *keeper, text_list command, struct error *err)
{
    SCOPED_POOL(pool);
    FAIL(err, "%s %s", name_of(pool, keeper, command), ending_of(pool, keeper->command.status));
    return quote_output(keeper, err);
}

static bool start_command(struct keeping *keeper, text_list command, struct error *err)
{
    keeper->command.pid = launcher_start(keeper->launcher, command, err);
    keeper->has_children = true;
    return keeper->command.pid > 0;
}

/* Returns when it has ended well, or the keeper has been told to stop. */
static bool await_command(struct keeping *keeper, text_list command, struct error *err)
{
    while (keeper->command.pid && !keeper->stopping)
        attend(keeper, -1);

    /* A client may fail as its service is stopped, just after its own order to stop was sent. */
    attend(keeper, 0);
    return keeper->stopping || keeper->command.status == 0 || command_failed(keeper, command, err);
}

static bool run_command(struct keeping *keeper, text_list command, struct error *err)
{
    if (!command.count || keeper->stopping)
        return true;
    return start_command(keeper, command, err) && await_command(keeper, command, err);
}

static bool has_failed(struct child child)
{
    return !child.pid && child.status != 0;
}

/* `last_status` is that of the last check to end, or 0 if none did. */
static bool never_ready(struct keeping *keeper, int last_status, struct error *err)
{
    SCOPED_POOL(pool);
    const char *check = name_of(pool, keeper, keeper->task.spec->ready);
    FAIL(err, "it was not ready within %gs, as %s %s; mend \"ready\", or raise --timeout",
         (double)keeper->task.ready_limit_ns / 1e9, check,
         last_status ? ending_of(pool, last_status) : "did not end");
    return quote_output(keeper, err);
}

/* Runs "ready" again and again beside the command, until it exits 0. */
static bool await_ready(struct keeping *keeper, struct error *err)
{
    SCOPED_POOL(pool);
    const struct tree_spec *spec = keeper->task.spec;
    struct child *check = &keeper->ready_check;
    uint64_t deadline_ns = clock_now_ns() + keeper->task.ready_limit_ns;
    int last_status = 0;
    while (clock_now_ns() < deadline_ns) {
        bool had_ended = !keeper->has_children;
        check->pid = launcher_start_beside(keeper->launcher, spec->ready, err);
        if (check->pid < 0)
            return false;
        while (check->pid && !keeper->stopping && !has_failed(keeper->command) &&
               clock_now_ns() < deadline_ns)
            attend(keeper, WAKE_MS);

        if (keeper->stopping)
            return true;
        if (has_failed(keeper->command))
            return command_failed(keeper, spec->run, err);
        if (check->pid)
            break;
        if (check->status == 0) {
            tell(keeper, NEWS_READY, 0, NULL, NULL);
            return true;
        }
        if (had_ended) {
            FAIL(err, "%s ended before it was ready", name_of(pool, keeper, spec->run));
            return quote_output(keeper, err);
        }

        last_status = check->status;
        for (uint64_t retry_ns = clock_now_ns() + READY_RETRY_NS; clock_now_ns() < retry_ns;)
            attend(keeper, WAKE_MS);
    }
    return never_ready(keeper, last_status, err);
}

/* A command that daemonises has not ended while its descendants live. */
static void await_descendants(struct keeping *keeper)
{
    bool bounded = keeper->task.ends_by_itself;
    uint64_t deadline_ns = clock_now_ns() + LINGER_NS;
    while (keeper->has_children && !keeper->stopping && (!bounded || clock_now_ns() < deadline_ns))
        attend(keeper, bounded ? WAKE_MS : -1);
    keeper->left_daemons = keeper->has_children && !keeper->stopping;
}

static bool report_end(struct keeping *keeper, struct error *err)
{
    if (keeper->task.reads_measures && !keeper->stopping &&
        !output_read_measures(keeper->output, keeper->ended.readings, err))
        return quote_output(keeper, err);

    tell(keeper, NEWS_ENDED, 0, NULL, NULL);
    return true;
}

static bool run_tree(struct keeping *keeper, struct error *err)
{
    const struct tree_spec *spec = keeper->task.spec;
    for (bool is_first = true; !keeper->stopping; is_first = false) {
        if (keeper->task.reads_measures)
            output_forget(keeper->output);
        uint64_t began_ns = clock_now_ns();
        if (!start_command(keeper, spec->run, err))
            return false;
        if (is_first && spec->ready.count && !await_ready(keeper, err))
            return false;
        if (!await_command(keeper, spec->run, err))
            return false;

        keeper->ended.elapsed_ns = (double)(clock_now_ns() - began_ns);
        await_descendants(keeper);
        if (spec->is_agent && !keeper->stopping)
            return command_failed(keeper, spec->run, err);
        if (!keeper->task.repeat)
            return report_end(keeper, err);
        if (!run_command(keeper, spec->prepare, err))
            return false;
    }
    return true;
}

/* Orphans come to the keeper, so ending its children again and again ends the whole tree. */
static void end_tree(struct keeping *keeper)
{
    uint64_t deadline_ns = clock_now_ns() + GRACE_NS;
    reap(keeper);
    if (keeper->has_children)
        launcher_signal(keeper->launcher, SIGTERM);
    if (keeper->paused)
        launcher_pause(keeper->launcher, keeper->paused = false);
    while (keeper->has_children) {
        if (clock_now_ns() >= deadline_ns) {
            launcher_signal(keeper->launcher, SIGKILL);
            deadline_ns = clock_now_ns() + WAKE_MS * MILLISECOND_NS;
        }
        attend(keeper, WAKE_MS);
    }
}

static double tree_cpu_ns(const struct keeping *keeper)
{
    struct rusage usage;
    if (launcher_cgroup(keeper->launcher))
        return cgroup_cpu_ns(launcher_cgroup(keeper->launcher));
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

static bool serve(struct keeping *keeper, struct error *err)
{
    SCOPED_POOL(pool);
    const struct keeper_task *task = &keeper->task;
    if (!task->prepares_on_order && !run_command(keeper, task->spec->prepare, err))
        return false;
    tell(keeper, NEWS_WAITING, 0, launcher_cgroup(keeper->launcher), NULL);
    while (!keeper->has_orders && !keeper->stopping)
        attend(keeper, -1);

    double before_ns = tree_cpu_ns(keeper);
    if (task->prepares_on_order) {
        if (!run_command(keeper, task->spec->prepare, err))
            return false;
        tell(keeper, NEWS_PREPARED, 0, NULL, NULL);
    }
    while (!keeper->started && !keeper->stopping)
        attend(keeper, -1);

    if (!run_tree(keeper, err))
        return false;
    while (!keeper->stopping)
        attend(keeper, -1);
    end_tree(keeper);
    /* The last task is reaped a moment before its last switch, which completes its total. */
    poll(NULL, 0, 2);
    tell(keeper, NEWS_STOPPED, tree_cpu_ns(keeper) - before_ns, NULL,
         output_quotation(pool, keeper->output));
    return true;
}

/* Holding on to a BPF descriptor would keep the programs of a killed harness loaded. */
static bool keep_only(struct keeping *keeper)
{
    struct keeper_task *task = &keeper->task;
    enum { SOCKET_FD = 3, PROGRESS_FD, FIRST_UNUSED };
    int socket = fcntl(keeper->socket, F_DUPFD, FIRST_UNUSED);
    int progress = task->progress_fd < 0 ? -1 : fcntl(task->progress_fd, F_DUPFD, FIRST_UNUSED);
    int null = open("/dev/null", O_RDWR);
    if (socket < 0 || null < 0)
        return false;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    keeper->socket = dup3(socket, SOCKET_FD, O_CLOEXEC);
    task->progress_fd = progress < 0 ? -1 : dup2(progress, PROGRESS_FD);
    closefrom(progress < 0 ? PROGRESS_FD : FIRST_UNUSED);
    return keeper->socket >= 0;
}

static bool set_up(struct pool *pool, struct keeping *keeper, struct error *err)
{
    static const int watched[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    sigset_t mask;
    int pipe_ends[2];
    sigemptyset(&mask);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&mask, watched[i]);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    signal(SIGCHLD, SIG_DFL);
    /* Its own session and name keep it clear of signals that are meant for the harness. */
    setsid();
    prctl(PR_SET_NAME, "sm-keeper");
    if (keeper->task.spec->is_agent)
        priority_raise_session();
    keeper->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    if (keeper->signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        pipe2(pipe_ends, O_CLOEXEC) != 0 || fcntl(pipe_ends[0], F_SETFL, O_NONBLOCK) != 0)
        return FAIL(err, "cannot set up its keeper: %m");
    keeper->output_fd = pipe_ends[0];
    keeper->output = output_new(pool, &keeper->task, pipe_ends[0]);
    keeper->launcher = launcher_new(pool, &keeper->task, pipe_ends[1]);
    return true;
}

void keeper_main(struct keeper_task task, int socket)
{
    struct keeping keeper = {.task = task, .socket = socket};
    if (!keep_only(&keeper))
        _exit(1);
    struct pool *pool = pool_new();
    struct error err;
    if (!set_up(pool, &keeper, &err) || !serve(&keeper, &err))
        tell(&keeper, NEWS_FAILED, 0, err.message, err.quotation);
    if (keeper.launcher)
        end_tree(&keeper);
    while (keeper.launcher && !keeper.orphaned)
        attend(&keeper, -1);
    pool_free(pool);
    _exit(0);
}
