/*
 * The arithmetic that turns readings into totals that never fall.  Pure: it knows no kernel and
 * no clock.
 */
#ifndef CACHE_METER_H
#define CACHE_METER_H

#include <stdbool.h>
#include <stdint.h>

/* One counter on one CPU.  It starts as {0}, and outlives the groups that feed it. */
struct meter {
    uint64_t total; /* scaled; wraps at 2^64 */
    uint64_t enabled;
    uint64_t running;
    /* Time without a turn that is still to be made up, and the sample to make it up from. */
    uint64_t missed;
    uint64_t sample_count;
    uint64_t sample_time;
    uint32_t gaps; /* changes whenever `total` stops being comparable with its past */
    bool starved;
};

/* Takes one interval: how far the count and both times have moved since the last. */
void meter_add(struct meter *meter, uint64_t count, uint64_t enabled, uint64_t running);
/* Something was counted that nobody can know. */
void meter_break(struct meter *meter);
/* Not starved, but so long without a turn that its total would read as a flat line. */
bool meter_is_late(const struct meter *meter);

/* Keeps a difference of estimates from falling.  It starts as {0}. */
struct ratchet {
    int64_t value;    /* the highest so far, and at least 0 */
    uint64_t deficit; /* how far below it the last difference was */
    uint64_t falling_since;
    uint32_t falls;
};

/* False once the difference has kept on falling, so that `value` is a flat line. */
bool ratchet_update(struct ratchet *ratchet, int64_t difference, uint64_t now);

#endif
