/*
 * The rates of one counter's instances, from timed readings, a frame at a time.  Pure arithmetic.
 * No rate is ever taken across a missing or fallen reading.
 */
#ifndef CLIENT_RATES_H
#define CLIENT_RATES_H

#include <stdbool.h>
#include <stddef.h>

struct reading {
    int instance;
    bool from_zero; /* it is new, and all of its value has come since the last reading */
    long double value;
};

/* One instance's readings in this frame. */
struct trace {
    int instance;
    bool held;   /* `value` is of the latest reading */
    bool broken; /* this frame has a gap */
    long double value;
    long double gain; /* in this frame, */
    double span;      /* over this many seconds */
};

/* Starts as {0}. */
struct rates {
    struct trace *traces; /* in the order of their instances */
    size_t count;
    double time;       /* of the latest reading */
    double frame_time; /* of that with which this frame began */
};

enum rate_outcome {
    RATE_KNOWN,
    RATE_ABSENT, /* no reading in this frame had the instance */
    RATE_YOUNG,  /* only one had */
    RATE_BROKEN,
};

/* Orders structs that begin with their instance, for qsort() and bsearch(). */
int by_instance(const void *left, const void *right);

/* All values at one time, or none for a gap.  Sorts `readings`. */
void rates_feed(struct rates *rates, double time, struct reading *readings, size_t count);
/* Per second, over this frame. */
enum rate_outcome rates_get(const struct rates *rates, int instance, double *rate);
/* Over this frame.  False unless the instance was read for the whole of it. */
bool rates_gain(const struct rates *rates, int instance, long double *gain);
/* Whether any reading in this frame had the instance. */
bool rates_has(const struct rates *rates, int instance);
/* Begins a frame at the latest reading. */
void rates_next_frame(struct rates *rates);
void rates_free(struct rates *rates);

#endif
