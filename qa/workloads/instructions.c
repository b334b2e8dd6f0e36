/*
 * Runs a known number of user-mode instructions: on one CPU with -c, after a line of input
 * with -w, and with -b in bursts of 1 to 16 million between pauses of up to 30 ms.
 */
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

#define USAGE "usage: instructions [-b] [-c CPU] [-w] COUNT"

static void run_in_bursts(uint64_t left)
{
    unsigned seed = 1;

    while (left > 0) {
        uint64_t burst = (uint64_t)(1 + rand_r(&seed) % 16) * 1000000;

        if (burst > left)
            burst = left;
        work_instructions(burst);
        left -= burst;
        usleep((useconds_t)(rand_r(&seed) % 30000));
    }
}

int main(int argc, char **argv)
{
    bool bursty = false, wait = false;

    for (int option; (option = getopt(argc, argv, "bc:w")) != -1;) {
        if (option == 'b')
            bursty = true;
        else if (option == 'c')
            work_pin((int)work_number(optarg));
        else if (option == 'w')
            wait = true;
        else
            errx(2, USAGE);
    }
    if (optind != argc - 1)
        errx(2, USAGE);
    if (wait)
        work_wait();
    (bursty ? run_in_bursts : work_instructions)(work_number(argv[optind]));
    return 0;
}
