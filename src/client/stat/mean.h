/* The mean of several runs, and how far it can be trusted. */
#ifndef CLIENT_STAT_MEAN_H
#define CLIENT_STAT_MEAN_H

#include <stddef.h>

/* Starts as {0}. */
struct mean {
    size_t count;
    long double value;
    long double squares; /* of the differences from it, summed */
};

void mean_add(struct mean *mean, long double sample);
/* The standard deviation of the mean, which is what perf prints after "+-"; 0 for one run. */
double mean_error(const struct mean *mean);
/* The same as a percentage of it. */
double mean_spread(const struct mean *mean);

#endif
