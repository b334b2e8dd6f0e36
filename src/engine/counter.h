/* What the kernel is asked to count: the part of perf_event_attr that tells events apart. */
#ifndef ENGINE_COUNTER_H
#define ENGINE_COUNTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/log.h"

enum counter_exclude {
    EXCLUDE_USER = 1 << 0,
    EXCLUDE_KERNEL = 1 << 1,
    EXCLUDE_HV = 1 << 2,
    EXCLUDE_IDLE = 1 << 3,
    EXCLUDE_HOST = 1 << 4,
    EXCLUDE_GUEST = 1 << 5,
};

struct counter {
    uint32_t type;
    uint32_t exclude; /* of enum counter_exclude */
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    /*
     * libpfm4's own name for it, with umasks and hardware modifiers but no modes, such as
     * "skx::INST_RETIRED:ANY_P" or "perf::PERF_COUNT_HW_CPU_CYCLES".  NULL if PAPI cannot count
     * it.  Never a client's text: PAPI 7.2 crashes on some.
     */
    const char *papi_name;
};

/* True if the kernel cannot tell them apart. */
bool counter_equal(const struct counter *a, const struct counter *b);

/*
 * Opens `count` counters as one disabled group on `cpu`, and closes them again: nothing is
 * counted.  Returns how many the kernel took; if fewer, `*error` is its negative errno.
 */
size_t counter_probe(const struct counter *counters, size_t count, int cpu, int *error);

/*
 * Turns a negative errno of perf_event_open into the agent's error and its sentence:
 * -EOPNOTSUPP, PM_ERR_PERMISSION (naming the settings to check), -EMFILE or -EBUSY.
 */
int counter_explain(int error, struct reason *why);

#endif
