/*
 * The kernel's share of counting cgroups: one group of four software events for each CPU and each
 * CGROUP on the command line, and nothing but a read of every group for each line of input.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    EVENTS = 4,
    HEAD_WORDS = 3, /* the number of events, and both times */
};

static int open_group(int cgroup, int cpu)
{
    static const uint64_t events[EVENTS] = {PERF_COUNT_SW_PAGE_FAULTS,
                                            PERF_COUNT_SW_CONTEXT_SWITCHES,
                                            PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_CPU_CLOCK};
    int leader = -1;

    for (int i = 0; i < EVENTS; i++) {
        struct perf_event_attr attr = {
            .type = PERF_TYPE_SOFTWARE,
            .size = sizeof(attr),
            .config = events[i],
            .disabled = i == 0,
            .read_format =
                PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        };
        int fd =
            (int)syscall(SYS_perf_event_open, &attr, cgroup, cpu, leader, PERF_FLAG_PID_CGROUP);

        if (fd < 0)
            err(EXIT_FAILURE, "perf_event_open on cpu %d", cpu);
        if (i == 0)
            leader = fd;
    }
    if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0)
        err(EXIT_FAILURE, "cannot enable a group");
    return leader;
}

int main(int argc, char **argv)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
    int *leaders = calloc((size_t)argc * (size_t)cpus, sizeof(*leaders));
    size_t count = 0;

    if (leaders == NULL)
        err(EXIT_FAILURE, "calloc");
    for (int i = 1; i < argc; i++) {
        int cgroup = open(argv[i], O_RDONLY | O_CLOEXEC);

        if (cgroup < 0)
            err(EXIT_FAILURE, "%s", argv[i]);
        for (int cpu = 0; cpu < cpus; cpu++)
            leaders[count++] = open_group(cgroup, cpu);
        close(cgroup);
    }
    do {
        uint64_t words[HEAD_WORDS + EVENTS];

        for (size_t i = 0; i < count; i++) {
            if (read(leaders[i], words, sizeof(words)) != (ssize_t)sizeof(words))
                err(EXIT_FAILURE, "cannot read a group");
        }
        puts("read");
        fflush(stdout);
    } while (getchar() != EOF);
    free(leaders);
    return EXIT_SUCCESS;
}
