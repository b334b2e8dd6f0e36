/* Takes a known number of page faults: on one CPU with -c, after a line of input with -w. */
#include <err.h>
#include <stdbool.h>
#include <unistd.h>

#include "work.h"

#define USAGE "usage: pages [-c CPU] [-w] COUNT"

int main(int argc, char **argv)
{
    bool wait = false;

    for (int option; (option = getopt(argc, argv, "c:w")) != -1;) {
        if (option == 'c')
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
    work_pages(work_number(argv[optind]));
    return 0;
}
