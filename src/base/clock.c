#include "base/clock.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_coarse(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

void clock_sleep(uint64_t duration)
{
    struct timespec span = {(time_t)(duration / SECOND), (long)(duration % SECOND)};

    (void)nanosleep(&span, NULL);
}

uint64_t clock_wall(uint64_t when)
{
    return read_clock(CLOCK_REALTIME) - (clock_now() - when);
}
