#include "keeper/launch.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/access.h"
#include "host/cgroup.h"
#include "host/procfs.h"
#include "keeper/progress_page.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/sched.h>
#include <nss.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_STARTED 127

struct launcher {
    const struct keeper_task *task;
    int output_fd;
    const char *cgroup_parent;
    const char *cgroup;
    int cgroup_fd;
    pid_t group;
    bool drops_root;
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
};

/* Born in the cgroup, a child is counted there from its first instruction. */
static pid_t fork_into(int cgroup_fd)
{
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (__u64)cgroup_fd};
    return cgroup_fd < 0 ? fork() : (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
}

static bool can_fork_into(int cgroup_fd)
{
    pid_t child = cgroup_fd < 0 ? -1 : fork_into(cgroup_fd);
    if (child == 0)
        _exit(0);
    return child > 0 && waitpid(child, NULL, 0) == child;
}

static void remove_cgroups(void *argument)
{
    const struct launcher *launcher = argument;
    if (launcher->cgroup)
        cgroup_remove(launcher->cgroup);
    rmdir(launcher->cgroup_parent);
}

/* It fails, and does no harm, unless that cgroup has been given the controller itself. */
static void pass_on_cpu_controller(const char *folder)
{
    SCOPED_POOL(pool);
    const char *path = pool_printf(pool, "%s/cgroup.subtree_control", folder);
    dprintf(pool_fd(pool, open(path, O_WRONLY | O_CLOEXEC)), "+cpu");
}

/* Returns the folder of the last. */
static const char *make_inner_cgroups(struct pool *pool, const char *folder, const char *path)
{
    text_list names = path ? parse_split(pool, path, '/') : (text_list){0};
    EACH(name, names) {
        pass_on_cpu_controller(folder);
        folder = pool_printf(pool, "%s/%s", folder, *name);
        mkdir(folder, 0755);
    }
    return folder;
}

/*
 * With no controller, the workloads are not scheduled as separate groups. But a container has the
 * CPU controller, and older exporters read no CPU time from a cgroup without it.
 */
static void make_cgroup(struct pool *pool, struct launcher *launcher, const char *folder)
{
    launcher->cgroup_parent =
        pool_printf(pool, "%.*s", (int)(strrchr(folder, '/') - folder), folder);
    pool_defer(pool, remove_cgroups, launcher);
    mkdir(launcher->cgroup_parent, 0755);
    if (launcher->task->inner_cgroup)
        pass_on_cpu_controller(launcher->cgroup_parent);
    if (mkdir(folder, 0755) != 0)
        return;

    int lock = pool_fd(pool, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    bool is_locked = lock >= 0 && flock(lock, LOCK_EX) == 0;
    const char *inner = make_inner_cgroups(pool, folder, launcher->task->inner_cgroup);
    int fd = pool_fd(pool, open(inner, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!is_locked || !can_fork_into(fd)) {
        cgroup_remove(folder);
        return;
    }

    launcher->cgroup = folder;
    launcher->cgroup_fd = fd;
    if (!launcher->drops_root ||
        (fchown(fd, launcher->uid, launcher->gid) == 0 &&
         fchownat(fd, "cgroup.procs", launcher->uid, launcher->gid, 0) == 0))
        setenv(CGROUP_VARIABLE, inner, true);
}

/* Looked up once here, so that the lookup is not billed to the workload. */
static void learn_user(struct pool *pool, struct launcher *launcher)
{
#ifdef STATIC_BUILD
    /* Any other source is a library of the host's glibc, which need not match the one built in. */
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("group", "files");
    __nss_configure_lookup("initgroups", "files");
#endif
    launcher->drops_root = invoking_user(&launcher->uid, &launcher->gid);
    const struct passwd *user = launcher->drops_root ? getpwuid(launcher->uid) : NULL;
    if (!user)
        return;
    launcher->groups = NEW_ARRAY(pool, gid_t, NGROUPS_MAX);
    launcher->group_count = NGROUPS_MAX;
    setenv("HOME", user->pw_dir, true);
    setenv("USER", user->pw_name, true);
    setenv("LOGNAME", user->pw_name, true);
    if (getgrouplist(user->pw_name, launcher->gid, launcher->groups, &launcher->group_count) < 0)
        launcher->group_count = 0;
}

struct launcher *launcher_new(struct pool *pool, const struct keeper_task *task, int output_fd)
{
    const struct tree_spec *spec = task->spec;
    int progress_fd = task->progress_fd;
    struct launcher *launcher = NEW(pool, struct launcher);
    *launcher = (struct launcher){.task = task, .output_fd = output_fd, .cgroup_fd = -1};
    if (!spec->is_agent)
        learn_user(pool, launcher);
    if (task->scratch)
        pool_tree(pool, task->scratch);
    if (task->cgroup)
        make_cgroup(pool, launcher, task->cgroup);
    if (progress_fd >= 0 && fcntl(progress_fd, F_SETFD, 0) == 0)
        setenv(PROGRESS_FD_VARIABLE, pool_printf(pool, "%d", progress_fd), true);
    /* A workload's make must not join the job server of a make that started the harness. */
    unsetenv("MAKEFLAGS");
    unsetenv("MFLAGS");
    EACH(setting, spec->environment)
        putenv((char *)keeper_fill_in(pool, task, *setting));
    access_restore_limit();
    return launcher;
}

/* Returns the step that failed. */
static const char *become(const struct launcher *launcher, const char *program,
                          char *const *arguments, const char *directory, int output_fd)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (dup2(output_fd, STDOUT_FILENO) < 0 || dup2(output_fd, STDERR_FILENO) < 0 ||
        setpgid(0, 0) != 0)
        return "set up its output";
    if (launcher->task->spec->cpus.count && !cpus_pin(launcher->task->spec->cpus))
        return "hold it to its CPUs";
    if (launcher->drops_root && (setgroups((size_t)launcher->group_count, launcher->groups) != 0 ||
                                 setgid(launcher->gid) != 0 || setuid(launcher->uid) != 0))
        return "become the invoking user";
    /* In case the keeper itself is killed. A change of user clears this, so it comes after. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (directory && chdir(directory) != 0)
        return "enter its folder";
    execvp(program, arguments);
    return "execute it";
}

static pid_t start(const struct launcher *launcher, text_list command, int output_fd,
                   struct error *err)
{
    SCOPED_POOL(pool);
    const char **arguments = NEW_ARRAY(pool, const char *, command.count + 1);
    for (size_t i = 0; i < command.count; i++)
        arguments[i] = keeper_fill_in(pool, launcher->task, command.items[i]);
    const char *directory = keeper_fill_in(pool, launcher->task, launcher->task->spec->directory);
    const char *found =
        strchr(command.items[0], '/') ? NULL : tree_find_program(pool, arguments[0], NULL);

    pid_t child = fork_into(launcher->cgroup_fd);
    if (child == 0) {
        const char *step = become(launcher, found ? found : arguments[0], (char *const *)arguments,
                                  directory, output_fd);
        dprintf(launcher->output_fd, "cannot %s: %m\n", step);
        _exit(EXIT_NOT_STARTED);
    }
    if (child < 0)
        FAIL(err, "cannot fork: %m");
    return child;
}

pid_t launcher_start(struct launcher *launcher, text_list command, struct error *err)
{
    pid_t child = start(launcher, command, launcher->output_fd, err);
    if (child > 0)
        launcher->group = child;
    return child;
}

pid_t launcher_start_beside(const struct launcher *launcher, text_list command, struct error *err)
{
    /* The keeper's own output is /dev/null. */
    return start(launcher, command, STDOUT_FILENO, err);
}

struct signalling {
    uint32_t parent;
    int number;
};

/* Only this process can reap a child, so its id cannot pass to another process meanwhile. */
static void signal_child(const struct procfs_process *process, void *context)
{
    const struct signalling *signalling = context;
    if (process->parent != signalling->parent)
        return;
    SCOPED_POOL(pool);
    int fd = pool_fd(pool, open(pool_printf(pool, "/proc/%u", process->pid),
                                O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    syscall(SYS_pidfd_send_signal, fd, signalling->number, NULL, 0);
}

void launcher_signal(struct launcher *launcher, int number)
{
    struct signalling signalling = {procfs_own_pid(), number};
    struct error ignored;
    siginfo_t member;
    if (number == SIGKILL && launcher->cgroup)
        cgroup_kill(launcher->cgroup);
    /* While a child of ours is in the group, its id is still ours. */
    if (launcher->group > 0 &&
        waitid(P_PGID, (id_t)launcher->group, &member, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(-launcher->group, number);
    if (signalling.parent)
        procfs_scan(signal_child, &signalling, &ignored);
}

void launcher_pause(struct launcher *launcher, bool paused)
{
    if (launcher->cgroup && cgroup_freeze(launcher->cgroup, paused))
        return;
    launcher_signal(launcher, paused ? SIGSTOP : SIGCONT);
    /* Each task must run once more to take the signal. */
    if (paused)
        usleep(2000);
}

const char *launcher_cgroup(const struct launcher *launcher)
{
    return launcher->cgroup;
}
