/*
 * The rates of one counter's instances, from timed readings, a frame at a time.  Pure arithmetic.
 * No rate is ever taken across a missing or fallen reading.
 */
#ifndef CLIENT_METER_H
#define CLIENT_METER_H

#include <stdbool.h>
#include <stddef.h>

struct sample {
    int instance;
    long double value;
};

struct trace {
    int instance;
    bool held;   /* `value` is of the latest reading */
    bool broken; /* this frame has a gap */
    long double value;
    long double gain; /* in this frame, */
    double span;      /* over this many seconds */
};

/* Starts as {0}. */
struct meter {
    struct trace *traces; /* in the order of their instances */
    size_t count;
    double time; /* of the latest reading */
};

enum rate_outcome {
    RATE_KNOWN,
    RATE_ABSENT, /* no reading in this frame had the instance */
    RATE_YOUNG,  /* only one had */
    RATE_BROKEN,
};

/* All values at one time, or none for a gap.  Sorts `samples`. */
void meter_feed(struct meter *meter, double time, struct sample *samples, size_t count);
/* Per second, over this frame. */
enum rate_outcome meter_rate(const struct meter *meter, int instance, double *rate);
/* Begins a frame at the latest reading. */
void meter_next_frame(struct meter *meter);
void meter_free(struct meter *meter);

#endif
