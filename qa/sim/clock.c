/* CLOCK_MONOTONIC: the real one with skips, or one that only moves when it is driven. */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "sim.h"

#define SECOND UINT64_C(1000000000)

static bool driven;
static uint64_t offset; /* from the real clock; or, while driven, the time itself */

static uint64_t real_time(void)
{
    struct timespec time;

    (void)NEXT(clock_gettime)(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

uint64_t now(void)
{
    static uint64_t origin;

    if (driven)
        return offset;
    /* The simulation starts at a round time and stands still until the machine is there. */
    if (origin == 0 && machine.built)
        origin = real_time();
    return 1000 * SECOND + offset + (origin != 0 ? real_time() - origin : 0);
}

bool clock_is_driven(void)
{
    return driven;
}

void clock_drive(bool drive)
{
    uint64_t time = now();

    driven = drive;
    offset = 0;
    offset = time - now();
}

void clock_skip(uint64_t time)
{
    offset += time;
}

void clock_spin(uint64_t time)
{
    if (driven)
        offset += time;
    for (uint64_t end = real_time() + time; !driven && real_time() < end;)
        continue;
}

void clock_spend(uint64_t time)
{
    struct timespec span = {(time_t)(time / SECOND), (long)(time % SECOND)};

    if (driven)
        offset += time;
    else
        while (NEXT(nanosleep)(&span, &span) < 0 && errno == EINTR)
            continue;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    if ((clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE) || !machine.built)
        return NEXT(clock_gettime)(clock, time);
    uint64_t value = now();
    *time = (struct timespec){(time_t)(value / SECOND), (long)(value % SECOND)};
    return 0;
}

EXPORT int nanosleep(const struct timespec *span, struct timespec *left)
{
    if (!driven)
        return NEXT(nanosleep)(span, left);
    offset += (uint64_t)span->tv_sec * SECOND + (uint64_t)span->tv_nsec;
    return 0;
}

/* Waiting for a real disk would be most of what a driven run takes. */
EXPORT int fsync(int fd)
{
    return driven ? 0 : NEXT(fsync)(fd);
}
