#include "client/stat/mean.h"

#include <math.h>

/* Welford's method, which loses no digits to large counts. */
void mean_add(struct mean *mean, long double sample)
{
    long double difference = sample - mean->value;

    mean->value += difference / (long double)++mean->count;
    mean->squares += difference * (sample - mean->value);
}

double mean_error(const struct mean *mean)
{
    long double runs = (long double)mean->count;

    return runs > 1 ? (double)sqrtl(mean->squares / (runs - 1) / runs) : 0;
}

double mean_spread(const struct mean *mean)
{
    return mean->value != 0 ? 100 * mean_error(mean) / fabs((double)mean->value) : 0;
}
