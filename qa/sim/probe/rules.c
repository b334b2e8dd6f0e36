/*
 * Prints what the kernel does with groups, pinned events, multiplexing and hotplug on a machine
 * like the guest.  The simulator must print the same as the real kernel.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PINNED = 1,
    OWN_TASK = 2,
    COUNTERS = 6
};

struct reading {
    uint64_t members, enabled, running, counts[8];
};

static void (*simulator_command)(char *line);
static int opened[64];
static size_t opened_count;

/* On cpu1.  A leader is disabled, and reads as its group. */
static int open_event(uint32_t type, uint64_t config, int leader, unsigned flags)
{
    struct perf_event_attr attr = {.size = sizeof attr, .type = type, .config = config};

    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                       (leader < 0 ? PERF_FORMAT_GROUP : 0);
    attr.disabled = leader < 0;
    attr.pinned = (flags & PINNED) != 0;
    int fd = (int)syscall(SYS_perf_event_open, &attr, flags & OWN_TASK ? 0 : -1,
                          flags & OWN_TASK ? -1 : 1, leader, 0UL);
    if (fd >= 0)
        opened[opened_count++] = fd;
    return fd;
}

static int open_instructions(int leader, unsigned flags)
{
    return open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, leader, flags);
}

static int enable(int fd)
{
    (void)ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    return fd;
}

static int start_group(int size, unsigned flags)
{
    int leader = open_instructions(-1, flags);

    while (--size > 0)
        (void)open_instructions(leader, flags & OWN_TASK);
    return enable(leader);
}

static void close_down_to(size_t count)
{
    while (opened_count > count)
        (void)close(opened[--opened_count]);
}

/* A task's events only run while it does; in the simulator it always does. */
static void pass(long milliseconds, bool busy)
{
    struct timespec span = {0, milliseconds * 1000000};
    clock_t end = clock() + milliseconds * CLOCKS_PER_SEC / 1000;

    if (!busy || simulator_command != NULL)
        (void)nanosleep(&span, NULL);
    else
        while (clock() < end)
            continue;
}

static void set_online(bool online)
{
    char line[16];

    if (simulator_command != NULL) {
        (void)snprintf(line, sizeof line, "%s 1", online ? "online" : "offline");
        simulator_command(line);
        return;
    }
    FILE *file = fopen("/sys/devices/system/cpu/cpu1/online", "w");
    if (file == NULL || fprintf(file, "%d\n", online) < 0 || fclose(file) != 0)
        exit(1);
}

static void tell_open(const char *what, int fd)
{
    printf("%s: %s\n", what, fd >= 0 ? "opens" : strerrorname_np(errno));
}

static void tell_run(const char *what, int fd, bool busy)
{
    struct reading before = {0};
    struct reading after = {0};

    if (read(fd, &before, sizeof before) < 0)
        exit(1);
    pass(busy ? 10 : 480, busy);
    if (read(fd, &after, sizeof after) <= 0) {
        printf("%s: reads nothing\n", what);
        return;
    }
    uint64_t enabled = after.enabled - before.enabled;
    printf("%s: a group of %d, ", what, (int)after.members);
    if (enabled == 0)
        printf("its time stands still");
    else
        printf("runs %.0f/6 of the time",
               6.0 * (double)(after.running - before.running) / (double)enabled);
    printf(", %s\n", after.counts[0] > before.counts[0] ? "counts" : "counts nothing");
}

static void try_opens(void)
{
    int leader = start_group(COUNTERS, 0);

    tell_open("a seventh general event in a group", open_instructions(leader, 0));
    tell_open("cycles in that group",
              open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, leader, 0));
    tell_open("a clock in that group",
              open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, leader, 0));
    close_down_to(0);
    tell_open("a pinned member", open_instructions(start_group(1, 0), PINNED));
    tell_open("a generic event that the CPU lacks",
              open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, -1, 0));
    tell_open("an unknown PMU", open_event(999, 0, -1, 0));
    tell_run("a raw event that the CPU lacks", enable(open_event(PERF_TYPE_RAW, 3, -1, 0)), false);
    tell_run("a disabled event", open_instructions(-1, 0), false);
    close_down_to(0);
}

static void try_sharing(void)
{
    for (int i = 1; i < 2 * COUNTERS; i++)
        (void)start_group(1, 0);
    tell_run("one of twelve events", start_group(1, 0), false);
    close_down_to(0);
    (void)start_group(4, 0);
    (void)start_group(4, 0);
    tell_run("one of three groups of four", start_group(4, 0), false);
    close_down_to(0);
    (void)start_group(1, PINNED);
    tell_run("six events beside a pinned one", start_group(COUNTERS, 0), false);
    tell_run("one event behind those six", start_group(1, 0), false);
    close_down_to(0);
    (void)start_group(COUNTERS - 1, 0);
    tell_run("a task's event beside five", start_group(1, OWN_TASK), true);
    close_down_to(COUNTERS - 1);
    (void)start_group(1, 0);
    tell_run("a task's event beside six", start_group(1, OWN_TASK), true);
    close_down_to(0);
}

static void try_pinning(void)
{
    int flexible = start_group(1, 0);
    int first = start_group(COUNTERS, PINNED);
    int second = start_group(2, PINNED);

    tell_run("an event that six pinned ones came after", flexible, false);
    tell_run("a pinned group that came after those", second, false);
    (void)ioctl(first, PERF_EVENT_IOC_DISABLE, 0);
    tell_run("the event, when they have left", flexible, false);
    tell_run("the pinned group, when they have left", second, false);
    tell_run("the pinned group, enabled again", enable(second), false);
    close_down_to(0);
}

static void try_hotplug(void)
{
    int leader = start_group(2, 0);
    int member = opened[1];
    int pinned = start_group(2, PINNED);
    uint64_t words[3] = {0};

    pass(20, false);
    set_online(false);
    tell_open("an event on an offline CPU", open_instructions(-1, 0));
    tell_run("a group of two on it", leader, false);
    set_online(true);
    tell_run("that group when the CPU is back", leader, false);
    tell_run("and enabled again", enable(leader), false);
    tell_run("a pinned group of two", pinned, false);
    printf("a member: %s\n", read(member, words, sizeof words) == sizeof words && words[0] > 0
                                 ? "keeps its count"
                                 : "is lost");
    tell_run("a new group", start_group(2, 0), false);
    close_down_to(0);
}

int main(void)
{
    cpu_set_t second_cpu;

    simulator_command = __extension__(void (*)(char *)) dlsym(RTLD_DEFAULT, "simulator_command");
    CPU_ZERO(&second_cpu);
    CPU_SET(1, &second_cpu);
    (void)sched_setaffinity(0, sizeof second_cpu, &second_cpu);
    try_opens();
    /* The simulator's tasks run on the first CPU that is online. */
    if (simulator_command != NULL)
        simulator_command((char[]){"offline 0"});
    try_sharing();
    try_pinning();
    try_hotplug();
    return 0;
}
