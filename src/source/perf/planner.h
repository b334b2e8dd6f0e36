/*
 * Divides counters into as few groups as fit a PMU.  Pure: what it knows of the hardware is in
 * its request, and the same request gives the same plan.
 */
#ifndef SOURCE_PERF_PLANNER_H
#define SOURCE_PERF_PLANNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How much of a PMU some counters take. */
struct usage {
    unsigned counters;
    uint32_t fixed; /* a bit for each fixed counter that takes one of them */
};

/* Some of the request's counters, by index. */
struct subset {
    const size_t *members;
    size_t count;
    bool required; /* they count together or not at all */
};

struct plan_request {
    const uint8_t *fixed; /* for each counter, the fixed counter that can take it, or 0 */
    size_t count;
    const struct subset *subsets; /* to keep together where they fit, the most important first */
    size_t subset_count;
    const struct subset *conflicts; /* that the kernel will not take together */
    size_t conflict_count;
    unsigned room;    /* general counters; 0 if there is no competition for any */
    unsigned largest; /* counters in a group */
    bool apart;       /* only the required subsets become groups */
};

struct plan {
    size_t *group_of; /* for each counter; groups are numbered by their first counter */
    size_t group_count;
    struct usage usage;
    bool overfull; /* a required subset does not fit */
};

/* General counters needed. */
unsigned usage_general(struct usage usage);
struct usage usage_sum(struct usage a, struct usage b);

/* Release it with free(plan.group_of). */
struct plan planner_plan(const struct plan_request *request);

#endif
