/* What the files that keep lanes share.  Private to the cache folder. */
#ifndef CACHE_LANE_PRIVATE_H
#define CACHE_LANE_PRIVATE_H

#include "cache/lane.h"

extern struct list all_lanes;

/* Has the worker look at every site of the lane again. */
void lane_queue(struct lane *lane);
/* Makes room for sites that have arrived. */
void lane_grow(struct lane *lane);
void lane_set_present(struct lane *lane, size_t site, bool present);
/* Frees it if it has no slots left, and so no feeds. */
void lane_free_if_empty(struct lane *lane);
/* Takes the last reading of a feed that has been stopped, or whose CPU has gone. */
void lane_read_last(struct lane *lane, size_t site, struct feed *feed);

#endif
