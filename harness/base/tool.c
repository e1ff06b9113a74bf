#include "base/tool.h"

#include "base/file.h"
#include "base/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ERRORS_KEPT 4096
#define EXIT_NOT_STARTED 127

bool tool_is_installed(const char *name)
{
    SCOPED_POOL(pool);
    return file_find_program(pool, name, NULL) != NULL;
}

static void end_tool(void *argument)
{
    struct tool *tool = argument;
    if (tool->pid > 0 && kill(tool->pid, SIGKILL) == 0)
        tool_succeeds(tool);
}

/* In the child. Returns only on failure. */
static void become(const struct tool_options *options, int errors_fd, pid_t harness,
                   const char *program, char *const *arguments)
{
    struct rlimit limit = {options->output_limit, options->output_limit};
    int input_fd = options->input_fd < 0 ? open("/dev/null", O_RDONLY) : options->input_fd;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != harness)
        return;

    /* Its own group keeps Ctrl-C from making it look as if the tool had failed. */
    setpgid(0, 0);
    if (options->output_limit) {
        signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &limit);
    }

    if (dup2(input_fd, STDIN_FILENO) < 0 || dup2(options->output_fd, STDOUT_FILENO) < 0 ||
        dup2(errors_fd, STDERR_FILENO) < 0)
        return;
    if (!options->directory || chdir(options->directory) == 0)
        execv(program, arguments);
}

static bool launch(struct pool *pool, struct tool *tool, struct tool_options options)
{
    SCOPED_POOL(scope);
    const char *found = file_find_program(scope, *options.words.items, NULL);
    const char **arguments = NEW_ARRAY(scope, const char *, options.words.count + 1);
    memcpy((void *)arguments, (const void *)options.words.items,
           options.words.count * sizeof *arguments);

    /* The PATH may be relative, and the tool may run elsewhere. */
    const char *program = found && *found != '/' ? file_resolve(scope, found) : found;
    tool->errors_fd = pool_fd(pool, memfd_create("errors", MFD_CLOEXEC));
    if (!program || tool->errors_fd < 0)
        return false;

    if (options.output_fd < 0) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        tool->output_fd = pool_fd(pool, ends[0]);
        options.output_fd = pool_fd(scope, ends[1]);
    }

    pid_t harness = getpid();
    tool->pid = fork();
    if (tool->pid == 0) {
        become(&options, tool->errors_fd, harness, program, (char *const *)arguments);
        _exit(EXIT_NOT_STARTED);
    }
    return tool->pid > 0;
}

struct tool *tool_start(struct pool *pool, struct tool_options options, struct error *err)
{
    struct tool *tool = NEW(pool, struct tool);
    const char *name = *options.words.items;
    if (!tool_is_installed(name)) {
        FAIL(err, "%s is not installed", name);
        return NULL;
    }
    if (!launch(pool, tool, options)) {
        FAIL(err, "cannot start %s: %m", name);
        return NULL;
    }

    pool_defer(pool, end_tool, tool);
    return tool;
}

bool tool_has_ended(struct tool *tool)
{
    if (tool->pid && waitpid(tool->pid, &tool->status, WNOHANG) == tool->pid)
        tool->pid = 0;
    return !tool->pid;
}

bool tool_succeeds(struct tool *tool)
{
    if (tool->pid)
        TEMP_FAILURE_RETRY(waitpid(tool->pid, &tool->status, 0));
    tool->pid = 0;
    return tool->status == 0;
}

text_list tool_errors(struct pool *pool, const struct tool *tool)
{
    char text[ERRORS_KEPT + 1] = "";
    text_list said = {0};
    off_t size = lseek(tool->errors_fd, 0, SEEK_END);
    if (pread(tool->errors_fd, text, ERRORS_KEPT, MAX(size - ERRORS_KEPT, 0)) <= 0)
        return said;

    text_list lines = parse_split(pool, text, '\n');
    EACH(line, lines)
        if (**line)
            PUSH(pool, said, *line);
    return said;
}

const char *tool_complaint(struct pool *pool, const struct tool *tool)
{
    text_list lines = tool_errors(pool, tool);
    return lines.count ? lines.items[lines.count - 1] : "it gave no reason";
}
