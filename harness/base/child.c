#include "base/child.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CPU_LIMIT_S 60

bool child_survives(void (*step)(void *context), void *context, struct error *err)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_DUMPABLE, 0);
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_S, CPU_LIMIT_S});
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        step(context);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        return FAIL(err, "cannot start a process to check it in: %m");
    return status == 0 ||
           REJECT(err, "damaged: libbpf crashes on it (%s); build it again",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a memory error");
}
