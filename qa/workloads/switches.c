/* Two processes on one CPU pass a byte back and forth: at least COUNT context switches. */
#include <err.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define USAGE "usage: switches [-c CPU] COUNT"

int main(int argc, char **argv)
{
    int cpu = sched_getcpu(), there[2], back[2];
    char byte = 0;

    for (int option; (option = getopt(argc, argv, "c:")) != -1;) {
        if (option != 'c')
            errx(2, USAGE);
        cpu = (int)work_number(optarg);
    }
    if (optind != argc - 1)
        errx(2, USAGE);
    uint64_t trips = work_number(argv[optind]) / 2;

    work_pin(cpu);
    if (pipe(there) < 0 || pipe(back) < 0)
        err(1, "pipe");
    pid_t child = fork();

    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    close(back[1]);
    for (uint64_t i = 0; i < trips; i++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            errx(1, "the other process has gone");
    close(there[1]);
    waitpid(child, NULL, 0);
    return 0;
}
