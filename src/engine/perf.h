/* The perf_event_open system call, shared by both engines and by probes. */
#ifndef ENGINE_PERF_H
#define ENGINE_PERF_H

#include <stdbool.h>
#include <sys/types.h>

#include "engine/counter.h"

enum perf_role {
    PERF_LEADER,    /* opened disabled; one read gives the whole group */
    PERF_MEMBER,    /* can be read alone, which is all that works once its CPU has been offline */
    PERF_INHERITED, /* alone, running at once, and passed on to new threads and children */
    PERF_STAND_IN,  /* a leader that reads as PAPI's do, without the times */
};

struct perf_target {
    pid_t pid;     /* -1: every task */
    int cpu;       /* -1: every CPU */
    int cgroup_fd; /* -1: none */
};

/* A descriptor, or a negative errno.  `leader` is -1 but for a PERF_MEMBER. */
int perf_open(const struct counter *counter, enum perf_role role, struct perf_target target,
              int leader);

#endif
