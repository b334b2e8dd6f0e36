/* Monotonic time, in nanoseconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define NEVER UINT64_MAX

uint64_t clock_now(void);
/* The same at a fraction of the cost, and up to a tick of the kernel behind. */
uint64_t clock_coarse(void);
/* What the wall clock showed at that time, since the epoch. */
uint64_t clock_wall(uint64_t when);
void clock_sleep(uint64_t duration);

#endif
