#include "keeper/process.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/cgroup.h"
#include "host/priority.h"
#include "keeper/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAIL_SIZE 2048
#define TAIL_LINES 10
#define GRACE_NS (500 * MILLISECOND_NS)
/* How long the processes that a finished command leaves behind may go on. */
#define LINGER_NS (5 * SECOND_NS)
#define WAKE_MS 20

struct keeping {
    struct keeper_task task;
    struct launcher *launcher;
    int socket;
    int signals;
    int output;
    char tail[TAIL_SIZE + 1];
    size_t tail_length;
    pid_t command; /* 0 once it has been reaped */
    int command_status;
    bool has_children;
    bool started;
    bool paused;
    bool stopping;
    bool orphaned; /* the harness is gone, or done with us */
    bool left_daemons;
};

static void tell(const struct keeping *keeper, enum keeper_news news, double cpu_ns,
                 const char *text, const char *output)
{
    struct keeper_message message = {
        .news = news, .left_daemons = keeper->left_daemons, .cpu_ns = cpu_ns};
    strncpy(message.text, text ? text : "", sizeof message.text - 1);
    strncpy(message.output, output ? output : "", sizeof message.output - 1);
    send(keeper->socket, &message, sizeof message, MSG_NOSIGNAL);
}

/* Keeps only the end, so a flood of output takes no memory. */
static void read_output(struct keeping *keeper)
{
    char chunk[65536];
    ssize_t got = read(keeper->output, chunk, sizeof chunk);
    size_t fresh = MIN((size_t)MAX(got, 0), TAIL_SIZE);
    size_t kept = MIN(keeper->tail_length, TAIL_SIZE - fresh);
    memmove(keeper->tail, keeper->tail + keeper->tail_length - kept, kept);
    for (size_t i = 0; i < fresh; i++) {
        char byte = chunk[(size_t)got - fresh + i];
        keeper->tail[kept + i] = (char)(byte ? byte : ' ');
    }
    keeper->tail_length = kept + fresh;
    keeper->tail[keeper->tail_length] = '\0';
}

static void reap(struct keeping *keeper)
{
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (child == keeper->command) {
            keeper->command = 0;
            keeper->command_status = status;
        }
    }
    keeper->has_children = child == 0;
}

static void read_order(struct keeping *keeper)
{
    char order = 0;
    keeper->orphaned = keeper->orphaned || recv(keeper->socket, &order, 1, 0) <= 0;
    keeper->started = keeper->started || order == ORDER_START;
    keeper->stopping = keeper->stopping || order == ORDER_STOP || keeper->orphaned;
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
                               {keeper->output, POLLIN, 0}};
    struct signalfd_siginfo received;
    poll(sources, COUNT_OF(sources), timeout_ms);
    if (sources[0].revents)
        read_order(keeper);
    if (sources[1].revents && read(keeper->signals, &received, sizeof received) > 0 &&
        received.ssi_signo != SIGCHLD)
        keeper->stopping = keeper->orphaned = true;
    if (sources[2].revents)
        read_output(keeper);
    reap(keeper);
}

static const char *last_output(struct pool *pool, struct keeping *keeper)
{
    text_list shown = {0};
    read_output(keeper);
    const char *tail = keeper->tail;
    EACH(secret, keeper->task.spec->secrets)
        tail = text_replace(pool, tail, *secret, "[hidden]");
    text_list lines = parse_split(pool, tail, '\n');
    /* A line whose beginning has been dropped could hold the end of a secret. */
    size_t first = keeper->tail_length == TAIL_SIZE && keeper->task.spec->secrets.count;
    for (size_t i = lines.count > TAIL_LINES ? lines.count - TAIL_LINES : first; i < lines.count;
         i++)
        if (*lines.items[i])
            PUSH(pool, shown, text_shorten(pool, text_printable(pool, lines.items[i]), 200));
    return shown.count
               ? pool_printf(pool, "; its last output:\n  %s", text_join(pool, shown, "\n  "))
               : "";
}

static bool command_failed(struct keeping *keeper, text_list command, struct error *err)
{
    SCOPED_POOL(pool);
    int status = keeper->command_status;
    const char *how = WIFSIGNALED(status)
                          ? pool_printf(pool, "was killed by signal %d (%s)", WTERMSIG(status),
                                        strsignal(WTERMSIG(status)))
                          : pool_printf(pool, "exited with status %d", WEXITSTATUS(status));
    const char *words = tree_public_line(pool, command, keeper->task.spec->keeps_arguments);

    FAIL(err, "%s %s", text_shorten(pool, text_printable(pool, words), 120), how);
    error_quote(err, "%s", last_output(pool, keeper));
    return false;
}

/* Returns when the command has ended well, or the keeper has been told to stop. */
static bool run_command(struct keeping *keeper, text_list command, struct error *err)
{
    if (!command.count || keeper->stopping)
        return true;
    keeper->command = launcher_start(keeper->launcher, command, err);
    if (keeper->command < 0)
        return false;
    keeper->has_children = true;
    while (keeper->command && !keeper->stopping)
        attend(keeper, -1);
    return keeper->command || keeper->command_status == 0 || command_failed(keeper, command, err);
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

static bool run_tree(struct keeping *keeper, struct error *err)
{
    const struct tree_spec *spec = keeper->task.spec;
    while (!keeper->stopping) {
        if (!run_command(keeper, spec->run, err))
            return false;
        await_descendants(keeper);
        if (spec->is_agent && !keeper->stopping)
            return command_failed(keeper, spec->run, err);
        if (!keeper->task.repeat) {
            tell(keeper, NEWS_ENDED, 0, NULL, NULL);
            break;
        }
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
    if (!run_command(keeper, keeper->task.spec->prepare, err))
        return false;
    tell(keeper, NEWS_READY, 0, launcher_cgroup(keeper->launcher), NULL);
    while (!keeper->started && !keeper->stopping)
        attend(keeper, -1);
    double before_ns = tree_cpu_ns(keeper);
    if (!run_tree(keeper, err))
        return false;
    while (!keeper->stopping)
        attend(keeper, -1);
    end_tree(keeper);
    /* The last task is reaped a moment before its last switch, which completes its total. */
    poll(NULL, 0, 2);
    tell(keeper, NEWS_STOPPED, tree_cpu_ns(keeper) - before_ns, NULL, last_output(pool, keeper));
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
    keeper->output = pipe_ends[0];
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
