/* A little of everything that a server does, so that the common BPF hooks all fire. */
#include "load.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define TURNS_PER_FORK 4
#define TURNS_PER_EXEC 32
#define DATAGRAMS_PER_TURN 4

/* Connected to itself, so nothing else can reach it. -1 where loopback is down. */
static int open_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool connected = fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
                     getsockname(fd, (struct sockaddr *)&address, &size) == 0 &&
                     connect(fd, (struct sockaddr *)&address, size) == 0;
    return connected ? fd : -1;
}

/* Each datagram raises a softirq. */
static void echo(int socket)
{
    char byte = 0;
    for (int i = 0; socket >= 0 && i < DATAGRAMS_PER_TURN; i++)
        if (send(socket, &byte, 1, 0) == 1)
            recv(socket, &byte, 1, MSG_DONTWAIT);
}

/* A file with no name: dirties a page, reads it back, and is gone. */
static void use_file(void)
{
    char page[4096] = {0};
    const char *folder = getenv("TMPDIR");
    int fd = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (write(fd, page, sizeof page) > 0 && pread(fd, page, sizeof page, 0) < 0)
        die("reading a file");
    close(fd);
}

static void run_child(bool with_exec)
{
    if (in_worker("short")) {
        if (with_exec)
            execl("/proc/self/exe", "switchmark-load", "loop", "0", (char *)NULL);
        _exit(0);
    }
    if (await_workers() != 0)
        exit(1);
}

int mode_assorted(char **arguments)
{
    for (uint64_t i = 0; i < argument(arguments, 0, 1); i++) {
        if (!in_worker("assorted"))
            continue;
        int socket = open_loopback();
        pin_to(i);
        for (uint64_t turn = 0;; turn++) {
            echo(socket);
            touch_pages(2);
            if (turn % TURNS_PER_FORK == 0)
                run_child(turn % TURNS_PER_EXEC == 0);
            else
                use_file();
            nap(argument(arguments, 1, 200) * MICROSECOND_NS);
        }
    }
    return await_workers();
}
