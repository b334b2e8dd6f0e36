/* Takes a known number of page faults: on one CPU with -c, after a line of input with -w, and with
 * -r in every second, until it is killed. */
#include <err.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

#define USAGE "usage: pages [-c CPU] [-r] [-w] COUNT"

enum {
    SLICES = 20 /* a second */
};

static void repeat(long count)
{
    struct timespec start;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long slice = 1;; slice++) {
        struct timespec next = {start.tv_sec + 1 + slice / SLICES,
                                slice % SLICES * (1000000000 / SLICES)};

        work_pages(count / SLICES);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
}

int main(int argc, char **argv)
{
    bool wait = false;
    bool repeats = false;

    for (int option; (option = getopt(argc, argv, "c:rw")) != -1;) {
        if (option == 'c')
            work_pin((int)work_number(optarg));
        else if (option == 'r')
            repeats = true;
        else if (option == 'w')
            wait = true;
        else
            errx(2, USAGE);
    }
    if (optind != argc - 1)
        errx(2, USAGE);
    if (wait)
        work_wait();
    if (repeats)
        repeat(work_number(argv[optind]));
    work_pages(work_number(argv[optind]));
    return 0;
}
