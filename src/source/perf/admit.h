/* Whether there are hardware counters and descriptors for one more counter. */
#ifndef SOURCE_PERF_ADMIT_H
#define SOURCE_PERF_ADMIT_H

#include "source/perf/context.h"

/* As in struct source: 0, or -EBUSY and so on. */
int admit_check(const struct counter *candidate, struct reason *why);
/* The general counters that the host and the deepest nest of cgroups take between them. */
unsigned admit_general_on_cpus(const struct pmu *pmu);
/* Whether the config wants PAPI, and nothing else, for that scope's events on this PMU. */
bool admit_papi_forced(enum scope scope, const struct pmu *pmu);

/* Keeps the account of what sweeps take. */
void admit_track_sweep(struct counter *counter, bool sweep);
/* Stops the sweeps' counters that no longer fit beside the rest. */
void admit_review_sweeps(void);
/* Stops the newest of them in the context.  False if there is none. */
bool admit_evict_sweep(const struct pmu_context *context);
void admit_finish(void);

#endif
