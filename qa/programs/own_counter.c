/*
 * Counts a loop of its own instructions as "perf stat -e instructions:u" would, and prints the
 * scaled count and the percentage of the time in which it had a counter.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "qa/workloads/work.h"

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    uint64_t reading[3];

    if (argc != 2)
        errx(2, "usage: own_counter COUNT");
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

    if (fd < 0)
        err(1, "perf_event_open");
    work_instructions(work_number(argv[1]));
    if (read(fd, reading, sizeof(reading)) != sizeof(reading) || reading[2] == 0)
        errx(1, "not counted");
    double share = (double)reading[2] / (double)reading[1];

    printf("%.0f %.1f\n", (double)reading[0] / share, 100 * share);
    return 0;
}
