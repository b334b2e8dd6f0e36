/*
 * Takes turns at two names, with a page fault under the first and none under the second, while
 * another process keeps preempting it.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "qa/workloads/work.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: renames TURNS FAULTING-NAME OTHER-NAME");

    uint64_t turns = work_number(argv[1]);

    work_pin(0);

    pid_t rival = fork();

    if (rival == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1});
        for (;;)
            usleep(50);
    }

    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (rival < 0 || page == MAP_FAILED)
        err(1, "cannot begin");
    /* The first turn, under its own name, pages the code in. */
    for (uint64_t turn = 0; turn <= turns; turn++) {
        prctl(PR_SET_NAME, turn > 0 ? argv[2] : "renames");
        *(volatile char *)page = 1;
        prctl(PR_SET_NAME, turn > 0 ? argv[3] : "renames");
        madvise(page, 1, MADV_DONTNEED);
    }
    prctl(PR_SET_NAME, "renames");
    kill(rival, SIGKILL);
    waitpid(rival, NULL, 0);
    return 0;
}
