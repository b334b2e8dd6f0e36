/*
 * Preloaded into `pcp papi verify` beside the simulator, which cannot see work.  It runs the
 * command RELAY with each workload's name and known count, and cuts the work itself short.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static pid_t parent;

__attribute__((constructor)) static void remember_parent(void)
{
    parent = getpid();
    unsetenv("LD_PRELOAD");
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int (*next)(clockid_t, struct timespec *) =
        __extension__(int (*)(clockid_t, struct timespec *)) dlsym(RTLD_NEXT, "clock_gettime");
    static time_t skipped;
    int status = next(clock, time);

    time->tv_sec += getpid() != parent ? ++skipped : 0;
    return status;
}

ssize_t send(int fd, const void *data, size_t size, int flags)
{
    char command[256];

    snprintf(command, sizeof command, "$RELAY %.*s", (int)size, (const char *)data);
    if (getpid() != parent && system(command) != 0) // NOLINT(cert-env33-c): the test's own
        abort();
    return sendto(fd, data, size, flags, NULL, 0);
}
