#include "client/stat/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/failure.h"
#include "client/stat/environment.h"

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128,
};

static struct {
    struct list environment;
    sigset_t blocked;
    struct sigaction on_child;
    struct sigaction on_pipe;
} caller;

void command_remember_caller(void)
{
    caller.environment = environment_of_caller();
    sigprocmask(SIG_BLOCK, NULL, &caller.blocked);
    sigaction(SIGPIPE, NULL, &caller.on_pipe);
    /* If SIGCHLD were ignored, the kernel would throw the exit status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &caller.on_child);
}

sigset_t command_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

void command_hold_signals(void)
{
    sigset_t signals = command_signals();

    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

_Noreturn static void wait_and_execute(int gate, char **arguments)
{
    char go;

    /* Says that it has come this far, so that the way here is not counted. */
    if (write(gate, "", 1) != 1 || read(gate, &go, 1) != 1)
        _exit(STATUS_NOT_RUN);
    execvp(arguments[0], arguments);

    int error = errno;

    send(gate, &error, sizeof error, MSG_NOSIGNAL);
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

void command_prepare(struct command *command, char **arguments)
{
    const char *slash = strrchr(arguments[0], '/');
    int ends[2];
    char ready;

    *command = (struct command){.arguments = arguments};
    snprintf(command->name, sizeof command->name, "%s", slash != NULL ? slash + 1 : arguments[0]);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        die("cannot make a socket pair: %s", strerror(errno));
    command->pid = fork();
    if (command->pid < 0)
        die("cannot fork: %s", strerror(errno));
    if (command->pid == 0) {
        close(ends[0]);
        environ = (char **)caller.environment.items;
        sigaction(SIGCHLD, &caller.on_child, NULL);
        sigaction(SIGPIPE, &caller.on_pipe, NULL);
        sigprocmask(SIG_SETMASK, &caller.blocked, NULL);
        /* By this name we can tell that the process which the agent attached is this one. */
        prctl(PR_SET_NAME, command->name);
        wait_and_execute(ends[1], arguments);
    }
    close(ends[1]);
    command->gate = ends[0];
    if (read(command->gate, &ready, 1) != 1)
        die("the child process ended before it could be counted");
}

int command_release(struct command *command)
{
    int error = 0;

    /* A successful exec closes the other end without a word. */
    if (send(command->gate, "", 1, MSG_NOSIGNAL) != 1 ||
        recv(command->gate, &error, sizeof error, MSG_WAITALL) < 0)
        error = errno;
    return error;
}

bool command_has_ended(const struct command *command)
{
    siginfo_t info = {0};

    return waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
           info.si_pid != 0;
}

int command_finish(struct command *command)
{
    struct rusage usage;
    int status;

    close(command->gate);
    if (wait4(command->pid, &status, 0, &usage) < 0)
        die("cannot wait for the command: %s", strerror(errno));
    command->user_time = (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6;
    command->system_time = (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6;
    return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
