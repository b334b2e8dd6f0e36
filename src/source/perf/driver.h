/* What each kind of group implements, and what the kinds share. */
#ifndef SOURCE_PERF_DRIVER_H
#define SOURCE_PERF_DRIVER_H

#include "source/perf/group.h"

struct driver {
    /* Opens the next member; for a process, of one thread after the other. */
    int (*open)(struct group *group, int cgroup_fd);
    int (*start)(struct group *group);
    void (*stop)(struct group *group);
    enum group_health (*read)(struct group *group, struct reading *reading);
    /* Closes at least one descriptor, and lowers `fd_count`. */
    void (*release)(struct group *group);
};

extern const struct driver cpu_driver;
extern const struct driver process_driver;
extern const struct driver papi_driver;

/* In group_cpu.c. */
void group_disable_leader(struct group *group);
void group_close_last(struct group *group);
/* read(): the number of 64-bit words, or -1. */
long group_read_words(int fd, uint64_t *words, size_t count);

#endif
