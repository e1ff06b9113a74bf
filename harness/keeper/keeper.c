#include "keeper/keeper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "keeper/leftovers.h"
#include "keeper/process.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP_TIMEOUT_NS (60 * SECOND_NS)

const char *keeper_fill_in(struct pool *pool, const struct keeper_task *task, const char *word)
{
    if (word && task->port)
        word = text_replace(pool, word, PORT_PLACEHOLDER, pool_printf(pool, "%u", task->port));
    if (word && task->scratch)
        word = text_replace(pool, word, SCRATCH, task->scratch);
    return word;
}

static void dismiss(void *argument)
{
    struct keepers *keepers = argument;
    EACH(socket, keepers->sockets)
        close(socket->fd);
    EACH(keeper, keepers->all) {
        siginfo_t end = {0};
        if (waitid(P_PID, (id_t)keeper->pid, &end, WEXITED | WNOWAIT) == 0 &&
            end.si_code != CLD_EXITED)
            leftovers_remove(keeper->pid, keeper->task.cgroup);
        waitpid(keeper->pid, NULL, 0);
    }
    pool_free(keepers->folders);
}

struct keepers *keepers_new(struct pool *pool)
{
    struct keepers *keepers = NEW(pool, struct keepers);
    keepers->pool = pool;
    keepers->folders = pool_new();
    pool_defer(pool, dismiss, keepers);
    return keepers;
}

bool keepers_add(struct keepers *keepers, struct keeper_task task, struct error *err)
{
    SCOPED_POOL(scope);
    int ends[2];
    task.cgroup = leftovers_cgroup_folder(keepers->pool, task.cgroup_name);
    if (tree_mentions(task.spec, SCRATCH) &&
        !(task.scratch = file_temporary_directory(keepers->folders, err)))
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(err, "cannot start %s: %m", task.title);
    pool_fd(scope, ends[1]);
    pid_t pid = fork();
    if (pid == 0)
        keeper_main(task, ends[1]);
    if (pid < 0) {
        pool_fd(scope, ends[0]);
        return FAIL(err, "cannot start %s: %m", task.title);
    }
    PUSH(keepers->pool, keepers->sockets, (struct pollfd){ends[0], POLLIN, 0});
    PUSH(keepers->pool, keepers->all,
         (struct keeper){.pid = pid, .title = task.title, .task = task});
    return true;
}

bool keepers_order_one(struct keepers *keepers, size_t index, enum keeper_order order,
                       struct error *err)
{
    struct keeper *keeper = &keepers->all.items[index];
    char byte = (char)order;
    if (order == ORDER_START)
        keeper->heard[NEWS_PAUSED] = false;

    if (send(keepers->sockets.items[index].fd, &byte, 1, MSG_NOSIGNAL) != 1)
        return FAIL(err, "%s: its keeper was killed", keeper->title);
    return true;
}

bool keepers_order(struct keepers *keepers, enum keeper_order order, struct error *err)
{
    size_t count = keepers->all.count;
    for (size_t i = 0; i < count; i++)
        if (!keepers_order_one(keepers, order == ORDER_STOP ? count - 1 - i : i, order, err))
            return false;
    return true;
}

static bool receive(struct keepers *keepers, size_t index, struct error *err)
{
    struct keeper *keeper = &keepers->all.items[index];
    struct keeper_message message;
    if (recv(keepers->sockets.items[index].fd, &message, sizeof message, 0) != sizeof message)
        return FAIL(err, "%s: its keeper was killed", keeper->title);

    if (message.news == NEWS_FAILED) {
        FAIL(err, "%s: %s", keeper->title, message.text);
        error_quote(err, "%s", message.output);
        return false;
    }

    if (message.news == NEWS_WAITING && *message.text)
        keeper->cgroup = pool_strdup(keepers->pool, message.text);
    if (message.news == NEWS_STOPPED)
        keeper->last_output = pool_strdup(keepers->pool, message.output);
    if (message.news == NEWS_ENDED)
        keeper->ended = message.ended;
    keeper->heard[message.news] = true;
    keeper->left_daemons = message.left_daemons;
    keeper->cpu_ns = message.cpu_ns;
    return true;
}

bool keepers_all_said(const struct keepers *keepers, enum keeper_news news)
{
    EACH(keeper, keepers->all)
        if (!keeper->heard[news] && !(news == NEWS_ENDED && keeper->task.outlives_others))
            return false;
    return true;
}

bool keepers_listen(struct keepers *keepers, enum keeper_news news, uint64_t deadline_ns,
                    struct error *err)
{
    /* Even once all have said it, other news and a request to stop must be heard. */
    do {
        struct timespec pause;
        if (!clock_next_pause(keepers_all_said(keepers, news) ? 0 : deadline_ns, &pause, err))
            return false;
        int ready = ppoll(keepers->sockets.items, keepers->sockets.count, &pause, NULL);
        for (size_t i = 0; ready > 0 && i < keepers->all.count; i++)
            if (keepers->sockets.items[i].revents && !receive(keepers, i, err))
                return false;
        if (ready == 0 && clock_now_ns() >= deadline_ns)
            break;
    } while (!keepers_all_said(keepers, news));
    return true;
}

bool keepers_stop(struct keepers *keepers, struct error *err)
{
    if (!keepers_order(keepers, ORDER_STOP, err) ||
        !keepers_listen(keepers, NEWS_STOPPED, clock_now_ns() + STOP_TIMEOUT_NS, err))
        return false;
    EACH(keeper, keepers->all)
        if (!keeper->heard[NEWS_STOPPED])
            return FAIL(err, "%s outlasts SIGKILL; it may be stuck in the kernel", keeper->title);
    return true;
}
