/* Collects what a target's events need of one PMU, in the planner's terms. */
#ifndef DEMAND_GATHER_H
#define DEMAND_GATHER_H

#include "demand/model.h"
#include "demand/planner.h"

/* An event that is counting, or is a candidate for it. */
struct want {
    const struct topic *topic;
    const uint64_t *parties; /* PARTIES of them, or NULL */
    bool sweep;
};

struct gathered {
    const struct term **terms; /* one for each distinct counter, in the plan's order */
    size_t count;
    struct plan plan;
};

/*
 * Plans the counters that the firm wants need, or, with `sweep`, those that only sweeps need.
 * `largest` is the most counters in a group.
 */
struct gathered gather_and_plan(const struct want *wants, size_t count, const struct pmu *pmu,
                                bool sweep, unsigned largest);
void gathered_free(struct gathered *gathered);
/* The event's part on a PMU, or NULL. */
const struct part *part_on(const struct event *event, const struct pmu *pmu);

#endif
