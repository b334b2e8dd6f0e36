/*
 * Turns tallies into a metric's values.  A client that last had a value from before a gap gets
 * none this once, so that it computes no rate across the gap.
 */
#ifndef PMDA_COUNTS_H
#define PMDA_COUNTS_H

#include "demand/ask.h"
#include "pmda/fixed.h"

/* `asks` are the metric's own, by rising instance; none if it was refused with `error`. */
pmValueSet *counts_values(const struct query *query, enum view view, const struct event *event,
                          const struct ask *asks, size_t count, int error);

#endif
