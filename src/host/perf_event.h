/* The perf_event_open system call. */
#ifndef HOST_PERF_EVENT_H
#define HOST_PERF_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/log.h"

enum exclude {
    EXCLUDE_USER = 1 << 0,
    EXCLUDE_KERNEL = 1 << 1,
    EXCLUDE_HV = 1 << 2,
    EXCLUDE_IDLE = 1 << 3,
    EXCLUDE_HOST = 1 << 4,
    EXCLUDE_GUEST = 1 << 5,
};

/* The part of perf_event_attr that tells events apart. */
struct encoding {
    uint32_t type;
    uint32_t exclude; /* of enum exclude */
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    /* The raw event that the kernel turns a generic one into; a type of 0 if that is not known. */
    uint64_t raw_type;
    uint64_t raw_config;
    /*
     * libpfm4's own name for it, with umasks and hardware modifiers but no modes, such as
     * "skx::INST_RETIRED:ANY_P" or "perf::PERF_COUNT_HW_CPU_CYCLES".  NULL if PAPI cannot count
     * it.  Never a client's text: PAPI 7.2 crashes on some.
     */
    const char *papi_name;
};

/* A hardware or cache event whose code the kernel chooses. */
bool encoding_is_generic(const struct encoding *encoding);
/* True if the kernel counts the same for both. */
bool encoding_equal(const struct encoding *a, const struct encoding *b);

/*
 * Opens `count` counters as one disabled group on `cpu`, and closes them again: nothing is
 * counted.  Returns how many the kernel took; if fewer, `*error` is its negative errno.
 */
size_t perf_probe(const struct encoding *encodings, size_t count, int cpu, int *error);

/*
 * Turns a negative errno of perf_event_open into the agent's error and its sentence:
 * -EOPNOTSUPP, PM_ERR_PERMISSION (naming the settings to check), -EMFILE or -EBUSY.
 */
int perf_explain(int error, struct reason *why);

enum perf_role {
    PERF_LEADER,    /* opened disabled; one read gives the whole group */
    PERF_MEMBER,    /* can be read alone, which is all that works once its CPU has been offline */
    PERF_INHERITED, /* alone, running at once, and passed on to new threads and children */
    PERF_STAND_IN,  /* a leader that reads as PAPI's do, without the times */
};

struct perf_place {
    pid_t pid;     /* -1: every task */
    int cpu;       /* -1: every CPU */
    int cgroup_fd; /* -1: none */
};

/* A descriptor, or a negative errno.  `leader` is -1 but for a PERF_MEMBER. */
int perf_open(const struct encoding *encoding, enum perf_role role, struct perf_place place,
              int leader);

#endif
